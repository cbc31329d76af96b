"""The model of chapter 2 of Garrett (2021). docs/thesis.md lists where and why it departs from the text."""
