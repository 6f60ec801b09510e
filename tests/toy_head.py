"""A Ray head that is a small script, so that it starts at once."""

from cluster import example

ROLL = ("--force", "--preflight=none", "--operator=absent")
SERVER = """
import itertools, os, signal, socket, threading, time
from http.server import *
signal.signal(signal.SIGTERM, lambda *_: (print("bye"), os._exit(0)))
me = f"{socket.gethostname()} {time.time_ns()}"
print("hello \\x1b[31mred\\x1b[0m \\x1b[2J")
class Handler(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        if self.path == "/crash":
            os.write(2, b"ValueError: told to crash\\n    at frame\\n")
            os._exit(3)
        if self.path == "/api/version":
            body = b'{"ray_version": "2.54.0"}'
        body = body or (b"success" if "healthz" in self.path else me.encode())
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (len(body), body))
    def do_POST(self):
        self.do_GET(self.rfile.read(int(self.headers["Content-Length"])))
    def log_message(*_): pass
def serve():
    time.sleep(2)
    ThreadingHTTPServer.request_queue_size = 500
    ThreadingHTTPServer(("", 8265), Handler).serve_forever()
threading.Thread(target=serve).start()
for number in itertools.count():
    os.write(1, f"line {me} {number}\\n".encode())
    time.sleep(0.05)
"""


def cluster_of(script):
    (cluster,) = example("ray")
    del cluster["spec"]["workerGroupSpecs"]
    cluster["metadata"]["annotations"] = {"ray.io/overwrite-container-cmd": "true"}
    probe = {"exec": {"command": ["true"]}, "periodSeconds": 1, "timeoutSeconds": 10}
    head = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    head |= {"command": ["python", "-uc", script], "readinessProbe": probe, "livenessProbe": probe}
    return cluster
