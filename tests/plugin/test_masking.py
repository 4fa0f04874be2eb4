"""Secrets are masked by one rule, in the plugin and in SQL, on every way in."""

import json
import random

import pytest
from memseek_plugin.masking import mask

from memseek.errors import MemseekError

SECRET = "fake-plum-42"
HOLDING = [
    "export DB_PASSWORD={}",
    "PGPASSWORD='two {} words' psql",
    "STRIPE_KEY={}",
    "PASSWORD=Abc({}",
    "AWS_SECRET_ACCESS_KEY = {}",
    "SECRET_KEY_BASE={}",
    "DB_PASSWORD_PROD={}\r\n",
    '{{"apiKey": "{}", "port": 5432}}',
    "config['client_secret'] = '{}'",
    "db:\n  password: {}\n",
    "postgresql://app:{}@db.internal/app",
    "redis://:p@{}@cache:6379",
    "https://example.com/cb?access_token={}&x=1",
    "curl -H 'Authorization: Bearer {}' https://example.com",
    "curl -u admin:{} https://example.com",
    "X-Api-Key: {}",
    'the token is {{"apiKey": "{}"}}',
    "Cookie: session={}",
    "mysql -u root -p{} shop",
    "docker login --password {} registry",
    "docker login -u me -p {} registry",
    "sshpass -p {} ssh host",
    "Server=db;Uid=sa;Pwd={}",
    "<password>{}</password>",
    "create role app login password '{}';",
    "ALTER USER app IDENTIFIED BY '{}'",
    "git clone https://aaaaaaaaaaaa{}@example.com/acme/api",
    "the staging password is {}, keep it safe",
    "my API key is `{}`",
    "I changed the password to {}",
    "use sk-proj-aaaaaaaaaaaa{} for now",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----",
    "-----BEGIN RSA PRIVATE KEY-----\ncut short {}",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
    "curl -u a:{0} x; curl -s --user b:{0} y",
    '{{"token":"{0}","secret":"{0}"}}',
    "TOKEN=sk-aaaaaaaaaaaaaaaaaaaaaa!{}",
    "é予🙂 password={} 予",
]
TALK = [
    "Rotate the password monthly",
    "The password is required, and the token is short-lived.",
    "The secret: always write the test first",
    "set max_tokens=500 and primary_key=True",
    'PRIMARY_KEY=id and SORT_KEY = "name" in $PWD',
    "docker run -p 8000:8000 api",
    "pwd is /srv/app",
    "def login(password: str, token: str) -> None:",
    "password = os.environ['DB_PASSWORD']",
    "if token == expected:",
    "token = read_token(path)",
    'export MEMSEEK_API_KEY=$(cat .memseek/api_key) TOKEN="$CI_TOKEN"',
    "commit 3f786850e387550fdab836ed7e6dc881de23001b fixes OPS-4172",
    "see https://example.com:8443/a@b and git@example.com:acme/api.git",
    "pass the --token flag; risk-assessment-for-the-new-billing-service",
]
CATALOG = """
collections:
  chat: {schema: {properties: {role: string, session_id: string, token: {enum: [gold, plain]}}}}
  raw_chat: {mask_secrets: false, schema: {properties: {role: string}}}
  notes: {}
"""


@pytest.fixture(scope="module")
def ws(publish):
    return publish(CATALOG)


def in_sql(ws, texts):
    masked = ws.client.call("mask", texts=texts)["masked"]
    return [changed or text for text, changed in zip(texts, masked, strict=True)]


@pytest.mark.parametrize("template", HOLDING)
def test_secrets_are_masked(ws, template):
    masked = mask(template.format(SECRET))
    assert "plum" not in masked and "[masked]" in masked
    assert in_sql(ws, [template.format(SECRET)]) == [masked]


def test_each_name_of_a_secret_has_its_hint(ws):
    kinds = ["api", "access", "account", "private", "secret", "signing", "encryption", "license"]
    names = [f"{kind}{joint}Key" for kind in kinds for joint in ("", " ", "_", "-")]
    names += ["passwd", "Passphrase", "passcode", "db-pass", "DB_PASS", "db_pwd", "credentials", "NPM_AUTH"]
    assert in_sql(ws, [f"{name}=abc" for name in names]) == [f"{name}=[masked]" for name in names]


def test_only_the_secret_goes():
    assert mask("export DB_PASSWORD=plum && make") == "export DB_PASSWORD=[masked] && make"
    assert mask("postgresql://app:plum@db/app") == "postgresql://app:[masked]@db/app"
    assert mask('{"token":"plum","port":1}') == '{"token":[masked],"port":1}'


def test_talk_about_secrets_is_unchanged(ws):
    assert list(map(mask, TALK)) == in_sql(ws, TALK) == TALK


def shuffled_texts(count, seed):
    """Pieces of the examples, cut anywhere and joined by what the rules turn on."""
    chance = random.Random(seed)
    examples = [*(template.format(SECRET) for template in HOLDING), *TALK]
    joints = [
        "",
        "",
        " ",
        "  ",
        *"\n\r\t\v\"'`=:@;-_\\é\u00a0",
        "[masked]",
        "token",
        " is ",
        "password:",
        "A_KEY",
        "=>",
    ]

    def piece():
        example = chance.choice(examples)
        start, end = sorted(chance.randrange(-20, len(example) + 20) for _ in range(2))
        return example[max(start, 0) : max(end, 0)] + "".join(chance.choices(joints, k=chance.randrange(3)))

    return ["".join(piece() for _ in range(chance.randint(1, 5))) for _ in range(count)]


def test_the_plugin_and_sql_agree_and_masking_again_changes_nothing(ws):
    texts = shuffled_texts(3000, seed=1)
    masked = list(map(mask, texts))
    assert sum(a != b for a, b in zip(texts, masked, strict=True)) > 1000
    assert [(a, b, c) for a, b, c in zip(texts, masked, in_sql(ws, texts), strict=True) if b != c] == []
    assert [text for text in masked if mask(text) != text] == []


def test_every_way_into_a_conversation_masks(ws, entity):
    text = f"export DB_PASSWORD={SECRET}"
    ws.ingest({"collection": "chat", "entity": entity, "text": text})
    ws.client.records.ingest(collection="chat", entity=entity, text=text)
    ws.sql("insert into chat (entity, text) values (%s, %s)", entity, text)
    with ws.connection.cursor().copy("copy chat (entity, text) from stdin") as copy:
        copy.write_row((entity, text))
    assert ws.column("select text from chat where entity = %s", entity) == ["export DB_PASSWORD=[masked]"] * 4


def test_properties_are_masked_and_keep_their_shape(ws, entity):
    call = {
        "password": "two words",
        "headers": {"Cookie": "id=7"},
        "args": [1, f"TOKEN={SECRET}"],
        "max_tokens": "5",
    }
    kept = {"session_id": "sk-" + "a" * 24, "token": "gold", "password_hint": "a pet"}
    ws.ingest({"collection": "chat", "entity": entity, "text": "Ran it", "content": {"call": call, **kept}})
    call |= {"password": "[masked]", "headers": {"Cookie": "id=[masked]"}, "args": [1, "TOKEN=[masked]"]}
    assert ws.value("select content - 'text' from chat where entity = %s", entity) == {"call": call, **kept}


def test_other_collections_keep_their_text_but_an_imported_chat_never_does(ws, entity, tmp_path):
    ws.ingest(
        *({"collection": name, "entity": entity, "text": "TOKEN=abc"} for name in ("notes", "raw_chat"))
    )
    export = [{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": "TOKEN=abc"}]}]
    (tmp_path / "conversations.json").write_text(json.dumps(export))
    ws.cli("import", tmp_path, "--entity", entity, "--collection", "raw_chat", check=True)
    stored = ws.column("select text from records where entity = %s order by seq", entity)
    assert stored == ["TOKEN=abc", "TOKEN=abc", "TOKEN=[masked]"]


def test_a_replay_of_what_was_stored_unmasked_is_a_duplicate(publish):
    ws = publish("collections: {chat: {}}")
    record = {"entity": "e", "text": "TOKEN=abc", "content": {"note": "TOKEN=def"}, "dedupe_key": "k"}
    first = ws.ingest(record)
    ws.publish("collections: {chat: {mask_secrets: true}}")
    assert ws.ingest(record) == first
    with pytest.raises(MemseekError, match="different content"):
        ws.client.records.ingest(**record | {"text": "Other words"})
