import pytest

from tests.support import corpora
from tests.support.running import Deployment

_WEEK = 7 * 86400
OLD = [
    *corpora.sentences(1500),
    *corpora.with_term("特比萘芬"),
    *corpora.with_term("核酸检测"),
    *corpora.with_person("邬翊珩"),
]


def learn(up):
    up.send([{"text": text, "ts": 1.7e9 - _WEEK * (1 + i % 11)} for i, text in enumerate(OLD)])
    up.send([{"text": text, "ts": 1.7e9} for text in corpora.with_term("奥密克戎") + corpora.sentences(100)])
    up.refresh()
    return up


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """For tests that leave the vocabulary as it is."""
    with Deployment(tmp_path_factory.mktemp("gateway"), max_body="2M") as deployment:
        yield learn(deployment.start().ready())


@pytest.fixture(name="learn")
def learning():
    return learn
