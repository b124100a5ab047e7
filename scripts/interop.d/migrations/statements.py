"""Random statements for the tables as they are. The database refuses some, and those are skipped.

A column's first letter gives its kind: `n` holds numbers and `s` texts. Each check has a number of
its own, by which it is recognised however it is printed.
"""

from dataclasses import dataclass
from random import Random

from databases import Catalog

TYPES = {
    "n": ["integer", "integer", "integer", "bigint", "decimal(12,2)"],
    "s": ["varchar(40)", "varchar(90)"],
}
# Few names, so that they are used again.
TABLES = ["vans", "trips", "seats", "depots", "a_table_whose_name_is_long_enough_to_be_cut_short"]
COLUMNS = ["n1", "n2", "n3", "n4", "n_with_a_rather_long_name", "s1", "s2", "s3"]


@dataclass
class Writer:
    random: Random
    is_postgres: bool
    number: int = 100

    def maybe(self, text: str, chance: float = 0.5) -> str:
        return text if self.random.random() < chance else ""

    def fresh(self) -> int:
        self.number += 1
        return self.number

    def check(self, column: str, other: str) -> str:
        number = self.fresh()
        forms = [f"{column} >= {number}", f"{number} >= {column}"]
        if column[0] == "s":
            forms = [f"{column} IN ('a', 'v{number}')", f"char_length({column}) <= {number}"]
            forms += [f"{column} NOT LIKE 'x{number}%'", f"{column} NOT IN ('b', 'v{number}')"]
        elif other[0] == "n":
            forms += [f"{column} + {other} * 2 <> {number}"]
            forms += [f"{column} IS NULL OR {other} - {column} BETWEEN -1 AND {number}"]
        return f"CHECK ({self.random.choice(forms)})"

    def expression(self, column: str) -> str:
        forms = [f"lower({column})"] if column[0] == "s" else [f"abs({column})", f"({column} * 2)"]
        return self.random.choice(forms) + self.maybe(" DESC", 0.2) + self.maybe(f", {column}", 0.2)

    def column(self, name: str) -> str:
        if name[0] == "s" and self.random.random() < 0.25:
            return f"{name} mood" if self.is_postgres else f"{name} enum('a','b')"
        return (
            f"{name} {self.random.choice(TYPES[name[0]])}{self.maybe(' NOT NULL')}"
            f"{self.maybe(' UNIQUE', 0.25)}{self.maybe(' ' + self.check(name, name), 0.2)}"
        )

    def constraint(self, columns: list[str], tables: Catalog) -> str:
        one, other = self.random.choices(columns, k=2)
        forms = [f"UNIQUE ({one})", f"UNIQUE ({one}, {other})", f"PRIMARY KEY ({one})"]
        forms += [self.check(one, other), self.check(one, other)]
        for name, table in tables.items():
            for key in sorted(map(sorted, [table.primary_key, *table.unique])):
                own = [column for column in columns if key and column[0] == key[0][0]]
                if len(own) >= len(key) > 0:
                    own = self.random.sample(own, len(key))
                    forms += [
                        f"FOREIGN KEY ({', '.join(own)}) REFERENCES {name} ({', '.join(key)})"
                    ]
        return self.maybe(f"CONSTRAINT c{self.fresh()} ") + self.random.choice(forms)

    def create(self, name: str, tables: Catalog) -> str:
        columns = self.random.sample(COLUMNS, 4)
        parts = [self.column(column) for column in columns]
        parts += [self.constraint(columns, tables) for _ in range(self.random.randrange(3))]
        return f"CREATE TABLE {self.maybe('IF NOT EXISTS ')}{name} ({', '.join(parts)})"

    def statement(self, tables: Catalog) -> str:
        choose = self.random.choice
        new_table = choose(TABLES)
        usable = sorted(name for name, table in tables.items() if table.columns)
        if len(usable) < 3:
            return self.create(new_table, tables)
        table = choose(usable)
        columns = sorted(tables[table].columns)
        column, name = choose(columns), choose(sorted(tables[table].names) or ["missing"])
        new_column = choose([other for other in COLUMNS if other[0] == column[0]])
        word, optional = self.maybe("COLUMN "), self.maybe("IF EXISTS ")
        cascade = self.maybe(" CASCADE") if self.is_postgres else ""
        actions = [
            f"ADD {word}{self.maybe('IF NOT EXISTS ')}{self.column(choose(COLUMNS))}",
            f"DROP {word}{optional}{column}{cascade}",
            f"RENAME COLUMN {column} TO {new_column}",
            f"RENAME TO {new_table}",
            *[f"ADD {self.constraint(columns, tables)}" for _ in range(4)],
            *[f"DROP CONSTRAINT {optional}{name}{cascade}"] * 3,
        ]
        whole = [
            self.create(new_table, tables),
            f"DROP TABLE {optional}{table}{cascade}",
            f"CREATE UNIQUE INDEX i{self.fresh()} ON {table} ({column}, {choose(columns)})",
            f"CREATE INDEX i{self.fresh()} ON {table} ({column})",
        ]
        if self.is_postgres:
            index = ".".join([*table.split(".")[:-1], name])
            actions += [
                f"ALTER {word}{column} {choose(['SET', 'DROP'])} NOT NULL",
                f"ALTER {word}{column} TYPE {choose(TYPES[column[0]])}",
                f"RENAME CONSTRAINT {name} TO c{self.fresh()}",
                f"ADD {self.check(column, column)} NOT VALID",
                f"VALIDATE CONSTRAINT {name}",
                f"ADD PRIMARY KEY USING INDEX {name}",
                f"SET SCHEMA {choose(['public', 'other'])}",
            ]
            whole += [
                f"DROP INDEX {optional}{index}{cascade}",
                f"ALTER INDEX {index} RENAME TO i{self.fresh()}",
                f"CREATE UNIQUE INDEX ON {table} ({column}){self.maybe(' WHERE false')}",
                f"CREATE UNIQUE INDEX ON {table} ({self.expression(column)})",
                f"CREATE UNIQUE INDEX ON {table} ({column}) WHERE {choose(columns)} IS NULL",
                f"CREATE TABLE {new_table} (LIKE {table}{self.maybe(' INCLUDING ALL')})",
                f"CREATE TABLE {new_table} ({self.column(new_column)}) INHERITS ({table})",
                f"ALTER TYPE mood ADD VALUE 'm{self.fresh()}'",
                f"SET search_path = other, public; {self.create(new_table, {})}; RESET search_path",
            ]
            start = f"ALTER TABLE {optional}{self.maybe('ONLY ', 0.2)}{table}"
        else:
            actions += [
                f"MODIFY {word}{self.column(column)}{self.maybe(' FIRST', 0.2)}",
                f"CHANGE {word}{column} {self.column(new_column)}",
                f"DROP {choose(['INDEX', 'KEY', 'FOREIGN KEY'])} {optional}`{name}`",
                f"RENAME INDEX {name} TO i{self.fresh()}",
                "DROP PRIMARY KEY",
            ]
            whole += [
                f"DROP INDEX {optional}`{name}` ON {table}",
                f"RENAME TABLE {table} TO {new_table}",
                f"CREATE TABLE {new_table} LIKE {table}",
                f"/*!50100 ALTER TABLE {table} DROP {column} */",
            ]
            start = f"ALTER {self.maybe(choose(['ONLINE ', 'IGNORE ']), 0.2)}TABLE {table}"
        return choose(whole + [f"{start} {action}" for action in actions])
