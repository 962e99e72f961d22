"""What the visitor has chosen. No page keeps a choice in any other way.

Declare a choice once, as a constant or in place, and draw it. It then holds through a change of tab, of page or
of another control, and through a reload. It is in the page's address for as long as the page reads it.

    BAND = Number("band", 95.0, "Band (%)", "How much the band holds.", low=1.0, high=99.9)
    level = BAND.draw(width=140)    # keywords go to the widget
    BAND.value                      # the same anywhere on the page, drawn or not
    BAND.set(80.0), BAND.forget()   # in a callback, or before it is drawn

A name belongs to its page. A choice with a `scope`, such as a run's id, has a value of its own in each scope. A
`private` one stays out of the address. `declared(name, declaration)` is the choice for a declared setting.

A figure either follows the choices, or says that it doesn't: see `say_if_outdated`, and `job_controls.Background`
for a result that a job makes.
"""

from boems_core.ui.state.choices import Choice, Flag, Number, OneOf, Several, Text, declared
from boems_core.ui.state.files import File, Pasted, offer_file
from boems_core.ui.state.memory import forget_choices, session_cached
from boems_core.ui.state.outdated import labelled, say_if_outdated
