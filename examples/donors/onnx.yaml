# Any ONNX classifier with one input. To try it, first: cgan download JOB examples/donors/clone.onnx
protocol: onnx
file: clone.onnx
# For a model that does not name its classes, give its number for each, or their place in its scores:
# outputs:
#   label: {codes: {accept: 0, rework: 1, scrap: 2}}
