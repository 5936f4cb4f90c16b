"""Stands in for PrimeNet on loopback, as far as AutoPrimeNet needs.

Usage: stand_in.py PORT. In the working directory, tls.pem is the key and the certificate. Each file jobs/NAME holds the
reply to one request for work, and is used once. Every call is appended to calls.jsonl, and a proof to uploaded.proof.
"""
import email
import hashlib
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

NO_ASSIGNMENT = 40
CERT_START = (3).to_bytes(1243, "little")  # for M9941


def take_job(is_cert: bool) -> str:
    for path in sorted(Path("jobs").iterdir()):
        if path.name.startswith("cert") == is_cert:
            job = path.read_text()
            path.unlink()
            return job
    return ""


def primenet_reply(query: dict[str, str]) -> str:
    fields = {
        "uc": f"g={query.get('g')} u=ANONYMOUS un=test cn=test od=1",
        "po": "od=1",
        "ra": "k=" + "A" * 32,
    }.get(query["t"], "")
    if query["t"] == "ga":
        fields = take_job("cert" in query)
    error = NO_ASSIGNMENT if query["t"] == "ga" and not fields else 0
    return "\n".join([f"pnErrorResult={error}", "pnErrorDetail=SUCCESS", *fields.split(), "==END==", ""])


class Handler(BaseHTTPRequestHandler):
    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        with open("calls.jsonl", "a") as calls:
            print(json.dumps({"path": url.path, **query}), file=calls)
        if url.path == "/v5server/":
            self.reply(primenet_reply(query).encode())
        elif url.path == "/proof_get_data/":
            self.reply(hashlib.md5(CERT_START).hexdigest().encode() + CERT_START)
        elif url.path == "/proof_upload/":
            target = f"https://{self.headers['Host']}/upload"
            self.reply(json.dumps({"URLToUse": target, "need": {"0": int(query["FileSize"]) - 1}}).encode())
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if urlsplit(self.path).path != "/upload":
            self.send_error(404)
            return
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        Path("uploaded.proof").write_bytes(form.get_payload(0).get_payload(decode=True))
        self.reply(b'{"FileUploaded": true}')


def main() -> None:
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("tls.pem")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    Path("calls.jsonl").touch()
    server.serve_forever()


if __name__ == "__main__":
    main()
