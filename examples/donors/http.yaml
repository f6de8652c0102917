# First: python examples/donors/http_server.py
protocol: http
url: http://127.0.0.1:8081/decide
