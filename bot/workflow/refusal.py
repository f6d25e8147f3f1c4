"""The error with which a use case says no."""

from bot.errors import UserError
from bot.remarks import remark
from bot.views.text.say import say


class RefusalError(UserError):
    """A code and its facts. `views.text.refusals` has the words."""

    def __init__(self, code: str, /, **facts: object) -> None:
        self.code, self.remark = code, remark(code, **facts)
        super().__init__(say(self.remark))
