protocol: command
command: [python, inspector.py]
