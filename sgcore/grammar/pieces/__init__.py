"""Which leaves are nameless pieces of one thing: the rule `label → part of label, …` that every terminal has."""
