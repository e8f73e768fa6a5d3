from random import Random

import pytest

from antrules import InputError
from antrules.cli.main import run
from antrules.patterns import mine_aspects

POSTS = [
    "my shutter speed seems good; its menu layout seems bad",
    "great shutter speed",
    "menu layout is not good",
    "the box has a cable",
]


def test_known_scores():
    found = mine_aspects(POSTS, 2)
    assert found.n_subjective == 3
    assert found.mentions["aspect"].tolist() == ["shutter speed", "menu layout"] * 2
    assert found.mentions["score"].tolist() == pytest.approx([0.95, -1.25, 3.1, -0.633], abs=1e-3)
    assert found.categories[["positive", "negative"]].sum().tolist() == [2, 2]


def test_offsets_point_into_the_original_post():
    post = "RT @shop: <b>&quot;great&quot;</b> #Batteries http://example.org/screen"
    mentions = mine_aspects([None, post], 1).mentions
    assert mentions[["post", "aspect", "text"]].to_numpy().tolist() == [[1, "battery", "Batteries"]]
    assert post[mentions["start"][0] : mentions["end"][0]] == "Batteries"


def test_html_tags_are_not_words():
    scores = mine_aspects(["great screen", "<p><b>great</b> screen<br/></p>"]).mentions["score"]
    assert scores.tolist() == [3.1, 3.1]


def test_a_mention_needs_an_opinion_aimed_at_it():
    posts = ["great screen. the cable is in the box"] * 3
    assert mine_aspects(posts).aspects["aspect"].tolist() == ["screen"]
    assert set(mine_aspects(posts, all_mentions=True, stop_words=["Boxes", "box"]).aspects["aspect"]) == {
        "screen",
        "cable",
    }


@pytest.mark.parametrize(
    ("plural", "one"),
    [
        ("lenses", "lens"),
        ("menus", "menu"),
        ("movies", "movie"),
        ("batteries", "battery"),
        ("switches", "switch"),
        ("cases", "case"),
        ("series", "series"),
    ],
)
def test_singular_and_plural_are_one_aspect_under_its_true_name(plural, one):
    found = mine_aspects([f"the {plural} are great", f"the {one} is great"], n_categories=1)
    assert found.aspects[["aspect", "support"]].to_numpy().tolist() == [[one, 2]]


@pytest.mark.parametrize("seed", [0, 1])
def test_aspects_that_never_share_a_post_are_grouped_by_their_context(seed):
    topics = {
        ("engine", "gearbox", "clutch"): ["motorways", "overtaking", "hills", "towing"],
        ("tent", "tarp", "pole"): ["camping", "pitching", "storms", "hiking"],
        ("guitar", "violin", "cello"): ["tuning", "strumming", "concerts", "rehearsing"],
    }
    random = Random(0)
    posts = [
        f"The {random.choice(things)} is {random.choice(['great', 'awful'])} for {' and '.join(random.sample(uses, 2))}"
        for things, uses in [*topics.items()] * 50
    ]
    category = mine_aspects(posts, random_state=seed).aspects.set_index("aspect")["category"]
    assert [category[list(things)].nunique() for things in topics] == [1, 1, 1]
    assert category[["engine", "tent", "guitar"]].nunique() == 3


def test_names_of_one_subject_share_a_category_and_the_rarest_subjects_are_lumped():
    counts = {"picture": 5, "photo quality": 2, "battery life": 4, "battery": 3, "strap": 2, "tripod": 2}
    posts = [f"the {aspect} is great" for aspect, count in counts.items() for _ in range(count)]
    found = mine_aspects(posts, n_categories=3)
    assert found.aspects["aspect"].tolist() == list(counts)
    assert found.aspects["category"].tolist() == ["picture"] * 2 + ["battery life"] * 2 + ["other"] * 2


def test_own_resources_and_empty_input():
    found = mine_aspects(["zork blip"], 1, tagger=lambda words: ["JJ", "NN"], valences={"zork": -2})
    assert found.aspects[["aspect", "negative"]].to_numpy().tolist() == [["blip", 1]]
    assert mine_aspects([]).aspects.empty
    with pytest.raises(InputError, match="post 1"):
        mine_aspects(["fine", 3])


@pytest.mark.parametrize(("name", "header"), [("posts.txt", []), ("posts.csv", ["text"])])
def test_command(tmp_path, capsys, name, header):
    lines = [f'"{post}"' for post in POSTS]
    (path := tmp_path / name).write_text("\n".join(header + lines))
    assert run(["aspects", str(path), "--min-support", "2", "--plot", str(tmp_path / "chart.png")]) == 0
    assert "shutter speed,2,2,0,0" in capsys.readouterr().out
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
