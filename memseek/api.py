"""The HTTP and MCP server with the explorer, for `uvicorn memseek.api:app`."""

import logging

from memseek.explorer import add_explorer
from memseek.server.app import create_app
from memseek.settings import Settings
from memseek.worker.logs import start_logging

_settings = Settings()
start_logging(_settings.log_level)
# Uvicorn's own handler would print tracebacks whole.
logging.getLogger("uvicorn").handlers.clear()
logging.getLogger("uvicorn").propagate = True
# Its lines hold query strings, and so what people searched for.
logging.getLogger("uvicorn.access").disabled = True

app = create_app(_settings)
add_explorer(app, _settings)
