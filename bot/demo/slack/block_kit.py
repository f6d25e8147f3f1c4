"""The part of Block Kit that the page can draw, with Slack's limit on every field."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Id = Annotated[str, Field(min_length=1, max_length=255)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class Text(Strict):
    type: Literal["plain_text", "mrkdwn"]
    text: str = Field(min_length=1, max_length=3000)
    emoji: bool | None = None
    verbatim: bool | None = None

    @model_validator(mode="after")
    def _flags_suit_the_type(self) -> Self:
        if (self.emoji if self.type == "mrkdwn" else self.verbatim) is not None:
            raise ValueError("emoji is for plain_text only, and verbatim for mrkdwn only")
        return self

    def __len__(self) -> int:
        # Lets a field bound its text with `max_length`.
        return len(self.text)


class Plain(Text):
    type: Literal["plain_text"]


class Option(Strict):
    text: Plain = Field(max_length=75)
    value: str = Field(min_length=1, max_length=150)
    description: Plain | None = Field(None, max_length=75)


class Choice(Strict):
    text: Text = Field(max_length=75)
    value: str = Field(min_length=1, max_length=150)
    description: Text | None = Field(None, max_length=75)


class Suggestions(Strict):
    options: list[Option] = Field(max_length=100)


class Confirm(Strict):
    title: Plain = Field(max_length=100)
    text: Text = Field(max_length=300)
    confirm: Plain = Field(max_length=30)
    deny: Plain = Field(max_length=30)
    style: Literal["primary", "danger"] | None = None


class Button(Strict):
    type: Literal["button"]
    text: Plain = Field(max_length=75)
    action_id: Id | None = None
    value: str | None = Field(None, min_length=1, max_length=2000)
    url: str | None = Field(None, max_length=3000, pattern=r"^\w+://\S+$")
    style: Literal["primary", "danger"] | None = None
    confirm: Confirm | None = None
    accessibility_label: str | None = Field(None, max_length=75)


class Control(Strict):
    action_id: Id | None = None
    focus_on_load: bool = False


class Box(Control):
    placeholder: Plain | None = Field(None, max_length=150)


class TextInput(Box):
    type: Literal["plain_text_input"]
    initial_value: str | None = Field(None, max_length=3000)
    multiline: bool = False
    min_length: int = Field(0, ge=0, le=3000)
    max_length: int = Field(3000, ge=1, le=3000)


class NumberInput(Box):
    type: Literal["number_input"]
    is_decimal_allowed: bool
    initial_value: str | None = None
    min_value: str | None = None
    max_value: str | None = None


class DatePicker(Box):
    type: Literal["datepicker"]
    initial_date: str | None = Field(None, pattern=r"^\d{4}-\d\d-\d\d$")


class ExternalSelect(Box):
    type: Literal["external_select"]
    initial_option: Option | None = None
    min_query_length: int = Field(3, ge=0)


class StaticSelect(Box):
    type: Literal["static_select"]
    options: list[Option] = Field(min_length=1, max_length=100)
    initial_option: Option | None = None


class MultiStaticSelect(Box):
    type: Literal["multi_static_select"]
    options: list[Option] = Field(min_length=1, max_length=100)
    initial_options: list[Option] | None = Field(None, min_length=1)


class RadioButtons(Control):
    type: Literal["radio_buttons"]
    options: list[Choice] = Field(min_length=1, max_length=10)
    initial_option: Choice | None = None


class Checkboxes(Control):
    type: Literal["checkboxes"]
    options: list[Choice] = Field(min_length=1, max_length=10)
    initial_options: list[Choice] | None = Field(None, min_length=1)


class Block(Strict):
    block_id: Id | None = None


class Header(Block):
    type: Literal["header"]
    text: Plain = Field(max_length=150)


class Divider(Block):
    type: Literal["divider"]


class Section(Block):
    type: Literal["section"]
    text: Text | None = None
    fields: list[Annotated[Text, Field(max_length=2000)]] = Field([], min_length=1, max_length=10)
    accessory: Button | None = None
    expand: bool = False

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text or self.fields):
            raise ValueError("a section needs text or fields")
        return self


class Context(Block):
    type: Literal["context"]
    elements: list[Text] = Field(min_length=1, max_length=10)


class Actions(Block):
    type: Literal["actions"]
    elements: list[Button] = Field(min_length=1, max_length=25)


class RawText(Strict):
    type: Literal["raw_text"]
    text: str = Field(min_length=1)


class Table(Block):
    type: Literal["table"]
    rows: list[Annotated[list[RawText], Field(max_length=20)]] = Field(min_length=1, max_length=100)


class Input(Block):
    type: Literal["input"]
    label: Plain = Field(max_length=2000)
    hint: Plain | None = Field(None, max_length=2000)
    optional: bool = False
    dispatch_action: bool = False
    element: (
        TextInput
        | NumberInput
        | DatePicker
        | ExternalSelect
        | StaticSelect
        | MultiStaticSelect
        | RadioButtons
        | Checkboxes
    ) = Field(discriminator="type")


Layout = Header | Divider | Section | Context | Actions


class Message(Strict):
    blocks: list[Annotated[Layout | Table, Field(discriminator="type")]] = Field(max_length=50)


class View(Strict):
    callback_id: str = Field("", max_length=255)
    private_metadata: str = Field("", max_length=3000)


class Home(View):
    type: Literal["home"]
    blocks: list[Annotated[Layout | Table, Field(discriminator="type")]] = Field(max_length=100)


class Modal(View):
    type: Literal["modal"]
    title: Plain = Field(max_length=24)
    submit: Plain | None = Field(None, max_length=24)
    close: Plain | None = Field(None, max_length=24)
    blocks: list[Annotated[Layout | Input, Field(discriminator="type")]] = Field(max_length=100)

    @model_validator(mode="after")
    def _can_be_submitted(self) -> Self:
        if self.submit is None and any(isinstance(block, Input) for block in self.blocks):
            raise ValueError("a modal with input blocks needs submit")
        return self
