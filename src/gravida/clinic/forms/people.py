"""The forms of the People page."""

from django import forms

from gravida.clinic.models import Role, Token, User


class UserForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model, fields, help_texts = User, ["username", "name", "role"], {"username": ""}


class AccountForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int)
    is_active = forms.BooleanField(required=False)


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model, fields = Token, ["name", "can_send", "can_fetch"]
