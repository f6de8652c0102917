# Any ONNX classifier with one input. To try it, first: cgan download JOB examples/donors/clone.onnx
protocol: onnx
file: clone.onnx
