"""`field__among=values`: as `__in`, for any number of values. SQLite takes at most 32,766 in a statement."""

import json
from collections.abc import Sequence
from typing import Any

from django.db.models import CharField, IntegerField, Lookup, TextField


class Among(Lookup):
    """The values go to the database as one."""

    lookup_name, prepare_rhs = "among", False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, Sequence[object]]:
        field, params = self.process_lhs(compiler, connection)
        return f"{field} IN (SELECT value FROM json_each(%s))", (*params, json.dumps(list(self.rhs)))

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Sequence[object]]:
        field, params = self.process_lhs(compiler, connection)
        return f"{field} = ANY(%s)", (*params, list(self.rhs))


for kind in (CharField, TextField, IntegerField):
    kind.register_lookup(Among)
