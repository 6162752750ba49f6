"""Routes of each framework are found with their prefixes, and only those that reach a model."""

import pytest

from tests.support.sources import labels, read_files

MODEL = {
    "llm.py": """
        from openai import OpenAI
        def ask(text):
            return OpenAI().responses.create(model='m', input=text).output_text
    """,
    "llm.ts": """
        import { generateText } from 'ai';
        export const ask = async (prompt: string) => (await generateText({ prompt })).text;
    """,
}
APPS = {
    "fastapi routers in a factory": (
        {
            "main.py": """
                from fastapi import FastAPI
                from api import chat
                from config import settings
                def create_app():
                    app = FastAPI()
                    app.include_router(chat.router, prefix=settings.prefix)
                    return app
            """,
            "config.py": """
                from pydantic_settings import BaseSettings
                class Settings(BaseSettings):
                    prefix: str = '/api/v1'
                settings = Settings()
            """,
            "api/chat.py": """
                from fastapi import APIRouter
                from llm import ask
                router = APIRouter(prefix='/threads')
                @router.post('/{thread_id:int}')
                def send(thread_id: int, q: str): return ask(q)
                @router.get('/health')
                def health(): return 'ok'
            """,
        },
        ["POST /api/v1/threads/{thread_id}"],
    ),
    "fastapi state set at start-up": (
        {
            "main.py": """
                from fastapi import FastAPI
                import llm, routes
                async def lifespan(app):
                    app.state.ask = llm.ask
                    yield
                app = FastAPI(lifespan=lifespan)
                app.include_router(routes.router)
            """,
            "routes.py": """
                from fastapi import APIRouter, Request
                router = APIRouter()
                @router.post('/ask')
                def go(request: Request): return request.app.state.ask('x')
            """,
        },
        ["POST /ask"],
    ),
    "starlette": (
        {
            "main.py": """
                from starlette.applications import Starlette
                from starlette.routing import Route
                from llm import ask
                async def chat(request): return ask((await request.json())['q'])
                app = Starlette(routes=[Route('/chat', chat, methods=['POST'])])
            """
        },
        ["POST /chat"],
    ),
    "langserve": (
        {
            "main.py": """
                from fastapi import FastAPI
                from langchain_openai import ChatOpenAI
                from langserve import add_routes
                app = FastAPI()
                add_routes(app, ChatOpenAI(), path='/joke')
            """
        },
        ["POST /joke/invoke", "POST /joke/stream"],
    ),
    "an agent turned into an app": (
        {"main.py": "from pydantic_ai import Agent\napp = Agent('m').to_ag_ui()"},
        ["POST /"],
    ),
    "flask blueprints, forms and classes": (
        {
            "app.py": """
                from flask import Blueprint, Flask, request
                from flask.views import MethodView
                from flask_restful import Api, Resource
                from llm import ask
                app = Flask(__name__)
                bp = Blueprint('bp', __name__, url_prefix='/old')
                @bp.route('/chat/<int:id>', methods=['GET', 'POST', 'OPTIONS'])
                def chat(id):
                    if request.method == 'POST':
                        return ask(request.form['q'])
                @app.route('/get')
                def get(): return ask(request.args.get('msg'))
                class View(MethodView):
                    def post(self): return ask(request.json['q'])
                    def get(self): return 'page'
                class Thing(Resource):
                    def put(self): return ask(request.json['q'])
                app.register_blueprint(bp, url_prefix='/new')
                app.add_url_rule('/view', view_func=View.as_view('view'))
                Api(app, prefix='/rest').add_resource(Thing, '/thing')
            """
        },
        ["GET /get", "POST /new/chat/{id}", "POST /view", "PUT /rest/thing"],
    ),
    "django and drf": (
        {
            "site/urls.py": """
                from django.urls import include, path
                urlpatterns = [path('api/', include('bot.urls'))]
            """,
            "bot/urls.py": """
                from django.urls import include, path, re_path
                from django.views.decorators.csrf import csrf_exempt
                from rest_framework.routers import DefaultRouter
                from . import views
                router = DefaultRouter()
                router.register('threads', views.Threads)
                urlpatterns = [
                    path('plain/', csrf_exempt(views.plain)),
                    re_path(r'^rooms/(?P<room>[0-9]+)/$', views.Room.as_view()),
                    path('', include(router.urls)),
                ]
                urlpatterns += [path('quick', views.quick)]
            """,
            "bot/views.py": """
                import json
                from rest_framework import views, viewsets
                from rest_framework.decorators import action, api_view
                from llm import ask
                def plain(request): return ask(json.loads(request.body)['q'])
                @api_view(['PUT'])
                def quick(request): return ask(request.data['q'])
                class Room(views.APIView):
                    def post(self, request, room): return ask(request.data['q'])
                class Threads(viewsets.ModelViewSet):
                    def perform_create(self, serializer): ask(serializer.validated_data['q'])
                    def list(self, request): return []
                    @action(detail=True, methods=['post'], url_path='say')
                    def reply(self, request, pk): return ask(request.data['q'])
            """,
        },
        [
            "POST /api/plain/",
            "POST /api/rooms/{room}/",
            "POST /api/threads/",
            "POST /api/threads/{pk}/say/",
            "PUT /api/quick",
        ],
    ),
    "express in commonjs": (
        {
            "server.js": """
                const app = require('express')();
                app.use('/api', (req, res, next) => next(), require('./routes'));
            """,
            "routes/index.js": """
                const router = require('express').Router();
                const asyncHandler = require('express-async-handler');
                const controller = require('../controller');
                router.route('/chat/:id').get((req, res) => res.json([])).post(asyncHandler(controller.chat));
                router.post('/', controller.chat);
                module.exports = router;
            """,
            "controller.js": """
                const { ask } = require('./llm');
                exports.chat = async (req, res) => res.json(await ask(req.body.q));
            """,
        },
        ["POST /api", "POST /api/chat/{id}"],
    ),
    "hono": (
        {
            "index.ts": """
                import { Hono } from 'hono';
                import { OpenAPIHono, createRoute } from '@hono/zod-openapi';
                import { ask } from './llm';
                const chat = new Hono().get('/', (c) => c.json([])).post('/', async (c) => ask((await c.req.json()).q));
                const typed = new OpenAPIHono();
                typed.openapi(createRoute({ method: 'post', path: '/{id}' }), (c) => ask(c.req.valid('json').q));
                export default new Hono().basePath('/api').route('/chat', chat).route('/typed', typed);
            """
        },
        ["POST /api/chat", "POST /api/typed/{id}"],
    ),
    "fastify plugins": (
        {
            "server.ts": """
                import Fastify from 'fastify';
                import fp from 'fastify-plugin';
                import routes from './routes';
                import { ask } from './llm';
                const server = Fastify();
                server.register(fp(async (instance) => instance.decorate('bot', { ask })));
                server.register(routes, { prefix: '/v1' });
            """,
            "routes.ts": """
                export default async function (fastify) {
                  fastify.post('/chat', { schema: {} }, async (request) => fastify.bot.ask(request.body.q));
                  fastify.route({ method: 'GET', url: '/ask', handler: (request) => fastify.bot.ask(request.query.q) });
                }
            """,
        },
        ["GET /v1/ask", "POST /v1/chat"],
    ),
    "a bare node server": (
        {
            "server.js": """
                import http from 'node:http';
                import { ask } from './llm';
                const body = (req) => new Promise((resolve) => {
                  let data = '';
                  req.on('data', (chunk) => (data += chunk)).on('end', () => resolve(JSON.parse(data)));
                });
                const table = { 'PUT /table': (req) => ask(req.url) };
                http.createServer(async (req, res) => {
                  if (req.method === 'GET' && req.url === '/health') return res.end('ok');
                  if (req.url === '/old') res.end('gone');
                  else if (req.method === 'GET' && req.url.startsWith('/joke')) return res.end(await ask('A joke.'));
                  switch (req.url) { case '/case': return res.end(await ask((await body(req)).q)); }
                  table[`${req.method} ${req.url}`]?.(req);
                  if (req.method !== 'POST' || req.url !== '/chat') return res.end();
                  res.end(await ask((await body(req)).q));
                });
            """
        },
        ["GET /joke", "POST /case", "POST /chat", "PUT /table"],
    ),
    "a bare python server": (
        {
            "server.py": """
                import json
                from http.server import BaseHTTPRequestHandler
                from llm import ask
                class Handler(BaseHTTPRequestHandler):
                    def do_GET(self): self.wfile.write(b'ok')
                    def do_POST(self):
                        if self.path == '/reset':
                            return
                        elif self.path == '/chat':
                            self.wfile.write(ask(json.loads(self.rfile.read())['q']))
            """
        },
        ["POST /chat"],
    ),
    "bun": (
        {"index.ts": "import { ask } from './llm'; Bun.serve({ routes: { '/chat': { POST: (r) => ask(r.body) } } });"},
        ["POST /chat"],
    ),
    "sveltekit and nuxt": (
        {
            "src/routes/chat/+server.ts": "import { ask } from '../../../llm'; export const POST = () => ask('');",
            "server/api/ask.put.ts": """
                import { ask } from '../../llm';
                export default defineEventHandler(async (event) => ask((await readBody(event)).q));
            """,
        },
        ["POST /chat", "PUT /api/ask"],
    ),
    "django-ninja": (
        {
            "urls.py": """
                from django.urls import path
                from ninja import NinjaAPI, Router
                from llm import ask
                api, router = NinjaAPI(), Router()
                @router.post('/ask')
                def go(request, q: str): return ask(q)
                api.add_router('/bot', router)
                urlpatterns = [path('api/', api.urls)]
            """
        },
        ["POST /api/bot/ask"],
    ),
    "routers that are handed around": (
        {
            "server.ts": """
                import express, { Router } from 'express';
                import { ask } from './llm';
                class Controller {
                  router = Router();
                  constructor() { this.router.post('/class', this.chat.bind(this)); }
                  chat(req, res) { return ask(req.body.q); }
                }
                const registerRoutes = (app) => app.post('/given', (req) => ask(req.body.q));
                const app = express();
                for (const { path, route } of [{ path: '/a', route: new Controller().router }]) app.use(path, route);
                registerRoutes(app);
            """
        },
        ["POST /a/class", "POST /given"],
    ),
    "nestjs": (
        {
            "chat.controller.ts": """
                import { Body, Controller, Post } from '@nestjs/common';
                import { ask } from './llm';
                class ChatService { answer(q: string) { return ask(q); } }
                @Controller('chat')
                export class ChatController {
                  constructor(private readonly service: ChatService) {}
                  @Post('send')
                  send(@Body() body: { q: string }) { return this.service.answer(body.q); }
                }
            """
        },
        ["POST /chat/send"],
    ),
    "next.js": (
        {
            "tsconfig.json": '{"compilerOptions": {/* aliases */ "paths": {"@/*": ["./*"],}}}',
            "src/app/(chat)/api/[id]/route.ts": """
                import { ask } from '@/llm';
                export const GET = () => Response.json([]);
                export const POST = async (request: Request) => Response.json(await ask((await request.json()).q));
            """,
            "pages/api/old/index.js": """
                import { ask } from '../../../llm';
                export default async function handler(req, res) { res.json(await ask(req.body.q)); }
            """,
            "src/app/page.tsx": """
                const send = (messages) => fetch('/api/old', { body: JSON.stringify({ model: 'm', messages }) });
            """,
        },
        ["POST /api/old", "POST /api/{id}"],
    ),
}


@pytest.mark.parametrize("name", APPS)
def test_the_routes_that_reach_a_model_are_found(tmp_path, name):
    files, expected = APPS[name]
    assert labels(read_files(tmp_path, MODEL | files)) == expected


def fields_of(tmp_path, files):
    (endpoint,) = read_files(tmp_path, MODEL | files).endpoints
    return {field.name: field for field in endpoint.fields}


def test_a_pydantic_body_gives_types_limits_and_what_is_required(tmp_path):
    source = """
        from typing import Annotated, Literal, Optional
        from uuid import UUID
        from fastapi import FastAPI, Header
        from pydantic import BaseModel, Field
        from llm import ask
        class Message(BaseModel):
            role: Literal['user', 'assistant']
            content: str = Field(..., max_length=500)
        class Chat(BaseModel):
            messages: list[Message]
            thread_id: Optional[UUID] = Field(None, alias='threadId')
        app = FastAPI()
        @app.post('/chat')
        def chat(body: Chat, x_token: Annotated[str, Header()], limit: int = 5):
            return ask(body.messages[-1].content)
    """
    fields = fields_of(tmp_path, {"main.py": source})
    assert {name: (each.place, each.type, each.required) for name, each in fields.items()} == {
        "messages": ("json", "list", True),
        "messages[].role": ("json", "string", True),
        "messages[].content": ("json", "string", True),
        "threadId": ("json", "uuid", False),
        "x-token": ("header", "string", True),
        "limit": ("query", "number", False),
    }
    assert fields["messages[].role"].choices == ["user", "assistant"]
    assert (fields["messages[].content"].max_length, fields["messages[].content"].reaches_model) == (500, True)


def test_a_zod_schema_gives_the_same(tmp_path):
    source = """
        import { z } from 'zod';
        import { ask } from '../llm';
        const schema = z.object({ params: z.object({ input: z.string().max(90) }), id: z.string().uuid().optional() });
        export async function POST(request) {
          const parsed = schema.safeParse(await request.json());
          return ask(parsed.data.params.input);
        }
    """
    fields = fields_of(tmp_path, {"app/route.ts": source})
    assert (fields["params.input"].max_length, fields["params.input"].reaches_model) == (90, True)
    assert (fields["id"].type, fields["id"].required) == ("uuid", False)


def test_a_serializer_gives_the_same(tmp_path):
    source = """
        from django.urls import path
        from rest_framework import serializers, views
        from llm import ask
        class Asked(serializers.Serializer):
            question = serializers.CharField(max_length=70)
            page = serializers.IntegerField(required=False)
        class Ask(views.APIView):
            def post(self, request):
                asked = Asked(data=request.data)
                asked.is_valid(raise_exception=True)
                return ask(asked.validated_data['question'])
        urlpatterns = [path('ask/', Ask.as_view())]
    """
    fields = fields_of(tmp_path, {"urls.py": source})
    assert {name: (each.required, each.max_length, each.reaches_model) for name, each in fields.items()} == {
        "question": (True, 70, True),
        "page": (False, None, False),
    }


def test_without_a_schema_the_fields_are_those_that_the_handler_reads(tmp_path):
    source = """
        from flask import Flask, request
        from llm import ask
        app = Flask(__name__)
        @app.post('/chat')
        def chat():
            data = request.get_json(silent=True) or {}
            print(data.get('user'), request.args['lang'])
            return ask(data.get('text', '').strip())
    """
    fields = fields_of(tmp_path, {"app.py": source})
    assert {name: (each.place, each.reaches_model) for name, each in fields.items()} == {
        "user": ("json", False),
        "lang": ("query", False),
        "text": ("json", True),
    }


def test_a_handler_that_a_library_calls_back_is_followed_and_its_protocol_named(tmp_path):
    source = """
        from chatkit.server import ChatKitServer
        from fastapi import Depends, FastAPI, Request
        from llm import ask
        class Server(ChatKitServer):
            async def respond(self, thread, item, context):
                yield ask(item)
        app = FastAPI()
        @app.post('/chatkit')
        async def chatkit(request: Request, server=Depends(lambda: Server())):
            return await server.process(await request.body(), {})
    """
    (endpoint,) = read_files(tmp_path, MODEL | {"main.py": source}).endpoints
    assert (endpoint.label, endpoint.protocol, endpoint.file, endpoint.line) == (
        "POST /chatkit",
        "chatkit",
        "main.py",
        8,
    )


def test_costly_helpers_before_the_model_call_do_not_hide_it(tmp_path):
    source = f"""
        from flask import Flask
        from llama_index.core.llms import LLM
        def tidy(rows):
            for a in {list(range(20))}:
                for b in {list(range(20))}:
                    for c in {list(range(20))}:
                        rows.append(a * b * c * a * b * c)
            return rows
        def ask(run):
            return run.model.astream_chat_with_tools([], "Hello")
        @Flask(__name__).post("/chat")
        def chat():
            return [{"tidy([]), " * 10}ask(current())]
    """
    assert labels(read_files(tmp_path, {"app.py": source})) == ["POST /chat"]


def test_a_field_reaches_the_model_through_a_method_of_its_schema(tmp_path):
    source = """
        from fastapi import FastAPI
        from openai import OpenAI
        from pydantic import BaseModel
        class Asked(BaseModel):
            text: str
            colour: str
            def as_message(self):
                return {"role": "user", "content": self.text}
        @FastAPI().post("/chat")
        def chat(asked: Asked):
            return OpenAI().responses.create(input=[asked.as_message()])
    """
    [endpoint] = read_files(tmp_path, {"app.py": source}).endpoints
    assert {field.name: field.reaches_model for field in endpoint.fields} == {"text": True, "colour": False}
