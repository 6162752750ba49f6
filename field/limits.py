"""What the Field takes in, and for how long it keeps it. An error that one of these causes names it."""

from datetime import timedelta

MAX_BODY_BYTES = 16 * 2**20
"""A request, after decompression: an exporter's full batch of 512 spans at 32 KB each."""
MAX_NESTING = 32
"""Levels in a tool's arguments or result, or in an attribute. Real ones have under ten."""
MAX_OBJECTS = 1_000_000
"""JSON's objects and lists, or protobuf's messages, in one body or value. They are counted before any is built, which
keeps decoding within 200 MB. A full body of short attributes has about 800,000."""
MAX_ITEMS = 20_000
"""Spans, log records or conversations in a request. A collector sends 8,192 at a time."""
MAX_ITEM_CHARACTERS = 1_000_000
"""In one model call or one posted conversation, which bounds the time that masking it takes."""
MAX_MESSAGES = 10_000
"""In the same. It leaves room for nine rounds of tools in each of the most exchanges."""
MAX_PARTS = 10_000
"""Parts, or tool calls, in one message. A reply that was stored a token to a part fits."""
MAX_EXCHANGES = 500
"""In one posted conversation, and in one call's history. A thread twice as long goes on as a new conversation."""
MAX_THREAD_BYTES = 4 * 2**20
"""So does a thread of this size, since it is written anew whenever it grows."""
MAX_LABEL = 200
"""Characters kept of a conversation's id, a release or an endpoint."""
MAX_IMPORT_ROWS = 500_000
"""A file of MAX_IMPORT_BYTES has this many when its rows average 67 bytes: a short message, an id and a time."""
MAX_IMPORT_LINES = 2_000_000
"""With the blank ones. A full file of indented JSON has about 1,300,000."""
MAX_COLUMNS = 1_000
"""In a header, or keys in a line of JSON. A help desk's export has about a hundred."""

REQUESTS_IN_TEN_SECONDS = 5_000
"""For one project. An app with more replies than this sends them in batches."""
REQUESTS_AT_ONCE = 4
"""In one web process. More would share the same core, and only hold more memory and connections."""
WAIT_FOR_TURN_SECONDS = 4
"""Then a request is told to come back, well before an exporter's own timeout of ten seconds."""

STORED_PER_READ = 10
"""A period's conversations are stored up to this many times the number that the plan reads."""
LINK_WINDOW = timedelta(days=2)
"""How long a conversation that has no id can be continued, and how long log records wait for the rest of a call."""
