"""The REST API. A token acts as its account, under the same rules as the pages."""
