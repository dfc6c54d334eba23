import pytest

from hermes_lens.data.hermes.version import release_of

from ..homes import HomeBuilder

REVIEW = "auxiliary.background_review"


def release(home):
    return release_of(home.open().profiles[0])


@pytest.mark.parametrize(
    ("schema", "name"),
    [
        *((11, "0.13"), (14, "0.16"), (22, "0.19"), (31, "main"), (33, "main")),
        *((schema, f"schema {schema}") for schema in (17, 23, 26, 30, 34)),
    ],
)
def test_a_store_is_not_named_after_a_release_that_it_has_passed(tmp_path, schema, name):
    found = release(HomeBuilder(tmp_path / "home", schema))
    assert (found.name, found.schema, bool(found.caution)) == (name, schema, schema > 33)


@pytest.mark.parametrize("schema", [11, 14, 22, 31])
def test_columns_tell_a_store_without_a_version(tmp_path, schema):
    home = HomeBuilder(tmp_path / "home", schema)
    home.sql("DROP TABLE schema_version")
    assert release(home).schema == schema and "cannot be read" in release(home).caution


def test_what_came_between_0_19_and_schema_31(home):
    def at(schema):
        home.sql("UPDATE schema_version SET version = ?", schema)
        return release(home)

    assert not at(22).obeys("compression.threshold_tokens")
    assert at(25).obeys("compression.threshold_tokens") and not at(25).obeys(f"{REVIEW}.enabled")
    assert not at(25).records_reviews and not at(25).titles_queries
    assert at(26).records_reviews and at(26).titles_queries and at(26).obeys(f"{REVIEW}.enabled")
    assert not at(26).lean_tail and not at(26).obeys(f"{REVIEW}.max_input_tokens")
    home.sql("ALTER TABLE messages ADD _compressed_summary")
    assert at(26).lean_tail and at(26).obeys(f"{REVIEW}.max_input_tokens")
    assert not at(26).counts_from_usage
    home.sql("CREATE TABLE gateway_heartbeats (last_heartbeat)")
    assert at(26).counts_from_usage and not at(26).prunes_by_default
    assert at(30).prunes_by_default and at(30).lean_tail


@pytest.mark.parametrize(("schema", "name"), [(26, "schema 26"), (33, "main"), (40, "schema 40")])
def test_health_names_the_schema(tmp_path, lens, schema, name):
    HomeBuilder(tmp_path / "home", schema).session().user().answer()
    (profile,) = lens.json("health")["profiles"]
    assert (profile["hermes"], profile["schema"]) == (name, schema)
    assert ("newer than any" in (profile["caution"] or "")) == (schema == 40)
    assert ("newer than any" in " ".join(lens("health").output.split())) == (schema == 40)
