"""Building dshc's releases, and obtaining a binary for pip, pre-commit and the GitHub action.

`backend` and `obtain`, and what they import, run on users' machines. They use only the standard library of
Python 3.8.
"""
