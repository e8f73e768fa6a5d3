import pytest
from card_tables import planted

from antrules import AntRulesClassifier, AntScoreClassifier

SHAPES = {"list": AntRulesClassifier, "scorecard": AntScoreClassifier}


@pytest.fixture(scope="session", params=SHAPES)
def shape(request):
    """Makes a quick, seeded learner of a list, or of a scorecard."""
    return lambda **settings: SHAPES[request.param](**{"effort": 0.3, "random_state": 0} | settings)


@pytest.fixture(scope="session")
def training():
    return planted("risk", 1500)


@pytest.fixture(scope="session")
def unseen():
    return planted("risk", 5000, seed=1)


@pytest.fixture(scope="session")
def model(shape, training):
    return shape().fit(*training).model_
