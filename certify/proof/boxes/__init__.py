"""BP on sets of messages, with one file per family of factors.

A *box* has a row of lower and a row of upper bounds on m(a)/m(r), laid out by `message_starts`,
where r is the variable's reference state. It holds those ratios or, with `logs`, their logarithms.
"""
