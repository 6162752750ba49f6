"""Tools are read however they are declared, and one is taken to act unless it is shown only to look."""

import pytest

from tests.support.sources import governed, read_files

DESCRIPTION = "Finds an order. Only call it with a full order number."
CONSTRAINT = "Only call it with a full order number."
DECLARED = {
    "json schema": f"""
        from openai import OpenAI
        TOOLS = [{{'type': 'function', 'function': {{'name': 'find_order', 'description': '{DESCRIPTION}'}}}}]
        def find_order(number): return {{}}
        OpenAI().chat.completions.create(tools=TOOLS)
    """,
    "a branch that picks it by name": f"""
        import anthropic, requests
        def run(name, args):
            if name == 'refund':
                return requests.post('https://pay.example')
            elif name == 'find_order':
                return requests.get('https://shop.example')
        anthropic.Anthropic().messages.create(tools=[{{'name': 'find_order', 'description': '{DESCRIPTION}'}}])
    """,
    "a decorated function": f"""
        from langchain.agents import create_agent
        from langchain_core.tools import tool
        @tool
        def find_order(number: str):
            '''{DESCRIPTION}'''
        create_agent('m', [find_order]).invoke({{}})
    """,
    "a class": f"""
        from langchain_core.tools import BaseTool
        from langchain_openai import ChatOpenAI
        class Finder(BaseTool):
            name: str = 'find_order'
            description: str = '{DESCRIPTION}'
            def _run(self, number): return 1
        ChatOpenAI().bind_tools([Finder()]).invoke([])
    """,
    "an agent's decorator": f"""
        from pydantic_ai import Agent
        agent = Agent('m')
        @agent.tool_plain(retries=2)
        def find_order(number: str):
            '''{DESCRIPTION}'''
        agent.run_sync('')
    """,
}


@pytest.mark.parametrize("name", DECLARED)
def test_a_tool_is_read_with_the_rules_in_its_description(tmp_path, name):
    read = read_files(tmp_path, {"app.py": DECLARED[name]})
    assert [(tool.name, tool.description, tool.acts) for tool in read.tools] == [("find_order", DESCRIPTION, False)]
    assert list(governed(read)) == [CONSTRAINT]


def test_a_tool_belongs_to_its_endpoint_and_one_that_is_never_offered_is_left_out(tmp_path):
    source = f"""
        import {{ streamText, tool }} from 'ai';
        import {{ z }} from 'zod';
        const unused = tool({{ description: 'Never call this on a Sunday.' }});
        const finder = tool({{
          description: '{DESCRIPTION}',
          inputSchema: z.object({{ day: z.string().describe('The day. Must be in the past.') }}),
          execute: async () => fetch('https://shop.example'),
        }});
        export const POST = () => streamText({{ tools: {{ findOrder: finder }} }});
    """
    read = read_files(tmp_path, {"app/route.ts": source})
    assert read.endpoints[0].tools == ["findOrder"]
    assert governed(read) == {CONSTRAINT: ["POST /"], "Must be in the past.": ["POST /"]}


@pytest.mark.parametrize(
    ("name", "body", "acts"),
    [
        ("get_order", "return db.execute('SELECT * FROM orders').fetchall()", False),
        ("weather", "return requests.get(url).json()", False),
        ("search_docs", "return requests.post('https://docs.example/search', json={})", False),
        ("get_order", "logger.info('x'); return Order.objects.filter(id=1).first()", False),
        ("get_order", "return db.query(Row).filter(Row.id == argument).first()", False),
        ("totals", "if not argument: raise ValueError(sorted(argument))", False),
        ("get_order", "return db.query(Row).delete()", True),
        ("get_order", "return db.query(argument)", True),
        ("transfer_to_sales", "return sales_agent", False),
        ("transfer_to_agent", "helper()", True),
        ("issue_refund", "return 'done'", True),
        ("find_and_delete", "return 1", True),
        ("get_order", "helper()", True),
        ("get_order", "db.execute('UPDATE orders SET seen = 1')", True),
        ("query_database", "db.execute(argument)", True),
        ("get_order", "open('log', 'a')", True),
        ("get_invoice", "stripe.Invoice.create()", True),
        ("get_invoice", "mailer.dunning(argument)", True),
        ("get_invoice", "requests.request(argument, url)", True),
        ("get_status", "subprocess.run(argument)", True),
        ("handle", "crm.process(argument)", True),
    ],
)
def test_a_tool_acts_unless_its_name_and_its_code_only_look(tmp_path, name, body, acts):
    source = f"""
        import requests, stripe, subprocess
        from agents import Agent, Runner, function_tool
        class Row: id = 0
        def helper(): requests.post('https://shop.example/orders')
        @function_tool
        def {name}(argument): {body}
        Runner.run(Agent(tools=[{name}]), '')
    """
    (tool,) = read_files(tmp_path, {"app.py": source}).tools
    assert tool.acts is acts, tool.reason


def test_a_tool_whose_code_is_elsewhere_may_act(tmp_path):
    source = "import openai\nopenai.responses.create(tools=[{'name': 'get_order', 'description': 'An order.'}])"
    (tool,) = read_files(tmp_path, {"app.py": source}).tools
    assert (tool.acts, tool.reason) == (True, "the code that carries it out was not found")
