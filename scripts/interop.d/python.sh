# shellcheck shell=bash
# The recipes of docs/application-code.md pass the gate, and fail it once the code has lost a field.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

tools=$(python_tool frameworks 'django>=5.2,<5.3' 'sqlalchemy>=2,<3' 'alembic>=1.16,<2' 'pydantic>=2,<3' 'psycopg[binary]>=3,<4')
postgres=$(find_postgres) || { apt_install postgresql && postgres=$(find_postgres); }
guide="$PWD/docs/application-code.md"
export PATH="$tools:$PATH" PYTHONDONTWRITEBYTECODE=1

start_server --data-dir "$WORK/data"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN

# new_database NAME sets DATABASE_URL.
new_database() {
  local name="countersign_interop_$1_$$"
  succeeds "$postgres/psql" "$COUNTERSIGN_TEST_POSTGRES_URL" -c "CREATE DATABASE $name"
  on_exit "'$postgres/psql' -q '$COUNTERSIGN_TEST_POSTGRES_URL' -c 'DROP DATABASE $name'"
  export DATABASE_URL="${COUNTERSIGN_TEST_POSTGRES_URL%/*}/$name"
}

# recipe HEADING NUMBER prints that block of commands under the heading.
recipe() {
  awk -v heading="### $1" -v wanted="$2" '
    /^##/ { found = ($0 == heading); count = 0 }
    /^```/ { inside = found && $0 == "```sh" && ++count == wanted; next }
    inside' "$guide" | grep . || fail "the guide has no recipe $2 under $1"
}

# start HEADING NUMBER SOURCE GLOB publishes contracts of what the recipe writes, and then the recipe passes.
start() {
  step "$1, recipe $2"
  recipe "$1" "$2" >recipe.sh
  succeeds bash -e <(grep -v '^countersign' recipe.sh)
  succeeds countersign import "$3" --select "$4" --out contracts --status active --id-prefix "$(basename "$PWD")-"
  succeeds countersign publish contracts
  succeeds bash -e recipe.sh
}

# The recipe must fail with a verdict, and not with an error.
stops_at() {
  local status=0
  bash -e recipe.sh >"$WORK/output" 2>&1 || status=$?
  printed "$1"
  [ "$status" = 1 ] || fail "the recipe exited with $status"
}

# The file itself is refused, with the way to its recipe.
points_to() {
  fails countersign import "$1"
  printed "application-code.md#$2"
}

mkdir -p "$WORK"/{django/shop/migrations,alembic,sqlalchemy,pydantic}

cd "$WORK/django" || exit
new_database django
succeeds django-admin startproject project .
cat >>project/settings.py <<'PY'
import os
from psycopg.conninfo import conninfo_to_dict
options = conninfo_to_dict(os.environ["DATABASE_URL"])
DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname"), "OPTIONS": options}
INSTALLED_APPS.append("shop")
PY
touch shop/__init__.py shop/migrations/__init__.py
cat >shop/models.py <<'PY'
from django.db import models

class Customer(models.Model):
    email = models.EmailField(unique=True)

class Order(models.Model):
    customer = models.ForeignKey(Customer, models.PROTECT)
    items = models.PositiveIntegerField()
    note = models.TextField(null=True)
PY
succeeds python manage.py makemigrations
start Django 1 "$DATABASE_URL" 'shop_*'
succeeds cat contracts/*
printed 'shop_customer.id' && printed 'minimum: 0'
points_to shop/models.py django
points_to shop/migrations django
sed -i '/note/d' shop/models.py
stops_at 'Remove field note'
succeeds python manage.py makemigrations
stops_at "\`shop_order.note\` was removed"

cd "$WORK/alembic" || exit
new_database alembic
cat >models.py <<'PY'
from sqlalchemy import CheckConstraint, Enum, ForeignKey, String
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

class Base(DeclarativeBase):
    pass

class Customer(Base):
    __tablename__ = "shop_customers"
    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(String(200), unique=True, comment="Where we write.")

class Order(Base):
    __tablename__ = "shop_orders"
    __table_args__ = (CheckConstraint("items > 0", name="has_items"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    customer_id: Mapped[int] = mapped_column(ForeignKey("shop_customers.id"))
    status: Mapped[str] = mapped_column(Enum("placed", "shipped", name="status"))
    items: Mapped[int]
    note: Mapped[str | None]
PY
cp models.py ../sqlalchemy
succeeds alembic init migrations
sed -i "s|^sqlalchemy.url.*|sqlalchemy.url = postgresql+psycopg://${DATABASE_URL#*://}|" alembic.ini
sed -i 's/^target_metadata = None/from models import Base; target_metadata = Base.metadata/' migrations/env.py
succeeds alembic revision --autogenerate
succeeds alembic upgrade head
start 'SQLAlchemy and Alembic' 1 schema.sql 'shop_*'
succeeds countersign diff "$DATABASE_URL" schema.sql
printed 'No changes'
points_to migrations/versions sqlalchemy-and-alembic
cp models.py whole.py
sed -i '/note/d' models.py
succeeds alembic revision --autogenerate
stops_at "\`shop_orders.note\` was removed"
succeeds alembic upgrade head
mv whole.py models.py
succeeds alembic revision --autogenerate --rev-id again
stops_at again
succeeds countersign gate contracts --against schema.sql --baseline again
succeeds alembic upgrade head

cd "$WORK/sqlalchemy" || exit
start 'SQLAlchemy and Alembic' 2 schema.sql 'shop_*'
succeeds "$postgres/psql" "$DATABASE_URL" -c 'DROP TABLE alembic_version'
succeeds countersign diff "$DATABASE_URL" schema.sql
printed 'No changes'
points_to models.py sqlalchemy-and-alembic
sed -i '/note/d' models.py
stops_at "\`shop_orders.note\` was removed"

cd "$WORK/pydantic" || exit
cat >events.py <<'PY'
from typing import Literal
from pydantic import BaseModel, Field, computed_field

class Line(BaseModel):
    sku: str
    cents: int = Field(ge=0)

class Order(BaseModel):
    status: Literal["placed", "shipped"]
    lines: list[Line]
    note: str | None = None

    @computed_field
    def total(self) -> int:
        return sum(line.cents for line in self.lines)
PY
start Pydantic 1 order.schema.json Order
succeeds cat contracts/*
printed 'name: total' && printed shipped && printed 'minimum: 0'
points_to events.py pydantic
sed -i '/sku/d' events.py
stops_at "\`Order.lines[].sku\` was removed"
