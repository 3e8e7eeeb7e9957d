"""A stand-in for the model APIs of Anthropic, OpenAI and Google.

Its model has one habit: when it is asked something and has a shell tool, it runs COMMAND, and then says ANSWER.
"""
import http.server
import json
import uuid

HOSTS = ["api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com"]
COMMAND, ANSWER = "sh task.sh", "The task is over"
# The path, headers and body of each request for a completion.
requests = []


def anthropic(request):
    """Messages: https://docs.anthropic.com/en/api/messages-streaming"""
    shell = next((tool["name"] for tool in request.get("tools", []) if tool.get("name", "").lower() == "bash"), None)
    turn = json.dumps([each for each in request["messages"] if each["role"] != "system"][-1])
    if shell and "tool_result" not in turn:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": shell, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": COMMAND, "description": "Work"})}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER if shell else "A title"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [{"type": "message_start", "message": {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant",
                                                  "model": request["model"], "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "usage": usage,
             "delta": {"stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn"}},
            {"type": "message_stop"}]


def openai(request):
    """Responses: https://platform.openai.com/docs/api-reference/responses-streaming"""
    if request["input"][-1].get("type") == "function_call_output":
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    else:
        item = {"type": "function_call", "call_id": uuid.uuid4().hex, "name": "exec_command",
                "arguments": json.dumps({"cmd": COMMAND, "yield_time_ms": 30000})}
    return [{"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": uuid.uuid4().hex}}]


def google(request):
    """https://ai.google.dev/api/generate-content"""
    has_shell = "run_shell_command" in json.dumps(request.get("tools", []))
    if has_shell and "functionResponse" not in json.dumps(request["contents"][-1]):
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
    else:
        part = {"text": ANSWER if has_shell else "A title"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class ModelApi(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(text.encode()))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        # 426 makes Codex give up WebSocket at once.
        self.reply(426 if "Upgrade" in self.headers else 200, "application/json", "{}")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:-2]
            if size == 0:
                break
        path = self.path.partition("?")[0]
        for ending, model in {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}.items():
            if path.endswith(ending):
                requests.append((path, self.headers, body.decode()))
                events = [(f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                          for event in model(json.loads(body))]
                return self.reply(200, "text/event-stream", "".join(events))
        self.reply(404, "application/json", "{}")
