"""Prints the OpenAPI schema, from which the page's types are generated."""

import json

from homolog_api.app import create_app
from homolog_api.settings import Settings

if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi(), indent=2))
