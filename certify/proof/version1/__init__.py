"""What certificates of format 1 need. This folder is frozen.

A witness of format 1 does not name every choice that its search made, so the checker makes those
choices again. If a setting or a step here changes, certificates that users have saved stop
verifying. A better step needs a new kind of proof, whose witness names its choices.
"""
