"""How a row's target comes about from the function's value there. A new one takes a file and a line in `table`.

A solver only knows Gaussian rows. So a likelihood gives it a *site* for each row: a target and a variance that say of
the function what the row does. That may depend on the row's *cavity*, which is what all other rows say of the
function there. This is expectation propagation (Rasmussen and Williams, section 3.6).
"""
