"""Real sentences, and made-up terms set among them."""

import random
import re
from functools import cache

from ciliu import Entity, Example
from ciliu.text import samples

_BEFORE = "使用 发现 需要 推荐 关于 进行 包括 研究 检查 建议 介绍 选择 了解 购买 治疗 讨论".split()
_AFTER = "效果 非常 已经 可以 方面 情况 问题 之后 确实 比较 受到 属于 成为 具有 出现 相关".split()


@cache
def sentences(count=3000):
    return [s for text in samples.news() for s in re.findall("[^。]+。", text) if 10 < len(s) < 80][:count]


def with_term(term, count=40, seed=0):
    """The term in varied sentences."""
    chance = random.Random(f"{term}{seed}")
    return [
        f"{chance.choice(sentences())}{chance.choice(_BEFORE)}{term}{chance.choice(_AFTER)}{chance.choice(_BEFORE)}。"
        for _ in range(count)
    ]


def with_person(name, count=40):
    chance = random.Random(name)
    roles, acts = (
        ["患者", "病人", "记者", "主任", "医生告诉", "我们看望了", "护士"],
        ["说", "表示", "今天出院", "认为", "来到医院", "的家属", "介绍"],
    )
    return [
        f"{chance.choice(sentences())}{chance.choice(roles)}{name}{chance.choice(acts)}{chance.choice(_BEFORE)}。"
        for _ in range(count)
    ]


def labelled(count=200, seed=0):
    """Made-up notes with the types drug and dose."""
    chance, examples = random.Random(seed), []
    for number in range(count):
        drug = "".join(chance.choices("阿莫西林孢唑沙坦洛韦芬", k=chance.randint(3, 4)))
        dose, opening = (
            f"{chance.randint(1, 500)}毫克",
            chance.choice(sentences())[:12] + chance.choice(["，服用", "，改吃", "，开了"]),
        )
        text = f"{opening}{drug}，每次{dose}。"
        spans = [(len(opening), drug, "drug"), (text.rindex(dose), dose, "dose")]
        examples.append(Example(text, [Entity(at, at + len(word), kind, word) for at, word, kind in spans], number))
    return examples
