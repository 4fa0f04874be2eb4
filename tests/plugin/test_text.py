"""Masking secrets and fitting the brief."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memseek_plugin.brief import HOST_LIMIT, fit
from memseek_plugin.masking import mask

SECRET = "fake-plum-42"


@pytest.mark.parametrize(
    "template",
    [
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
    ],
)
def test_secrets_are_masked(template):
    masked = mask(template.format(SECRET))
    assert "plum" not in masked and "[masked]" in masked


def test_only_the_secret_goes():
    assert mask("export DB_PASSWORD=plum && make") == "export DB_PASSWORD=[masked] && make"
    assert mask("postgresql://app:plum@db/app") == "postgresql://app:[masked]@db/app"


@pytest.mark.parametrize(
    "text",
    [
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
    ],
)
def test_talk_about_secrets_is_unchanged(text):
    assert mask(text) == text


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from(["word ", "🙂", "a\nb"])), min_size=1, max_size=5)
)
def test_a_long_brief_loses_whole_rows_and_says_so(shape):
    sections = [
        [f"[id={n}-{i}] {unit * 80}.\n" for i in range(count)] for n, (count, unit) in enumerate(shape)
    ]
    brief = "".join(
        f"## Section {n}\n<records>\n{''.join(rows)}</records>\n" for n, rows in enumerate(sections)
    )
    fitted = fit(brief)
    assert len(fitted.encode("utf-16-le")) // 2 <= HOST_LIMIT
    assert fitted.count("</records>") == len(sections)
    assert all(rows[0] in fitted for rows in sections if rows)
    missing = sum(row not in fitted for rows in sections for row in rows)
    assert f"[{missing} rows were left out" in fitted if missing else fitted == brief


def test_a_brief_without_rows_is_cut():
    fitted = fit("🙂" * HOST_LIMIT)
    assert len(fitted.encode("utf-16-le")) // 2 <= HOST_LIMIT and fitted.endswith("[Cut for length.]")
