from tailcast.methods import registry


def test_every_method_is_listed_with_its_use(cli):
    lines = [line.split(maxsplit=1) for line in cli("methods").out.splitlines()]
    assert [name for name, _ in lines] == list(registry.CLASSES)


def test_json_says_what_each_method_takes(cli):
    listing = cli("methods", "--json").json
    by_name = {method["name"]: method for method in listing["methods"]}
    assert listing["default"] == "blend"
    assert by_name["analogues"]["paths"] and not by_name["analogues"]["covariates"]
    assert by_name["logistic"]["one_level"] and by_name["logistic"]["known_ahead"]
