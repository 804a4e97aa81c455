"""The settings, pages and mail delivery of a small site around django-allauth."""

import imaplib
import json
import os
import ssl

from django.utils.functional import SimpleLazyObject

SECRET_KEY = "only for a test"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = __name__
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db", "OPTIONS": {"transaction_mode": "IMMEDIATE"}}}
INSTALLED_APPS = [f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")] + ["allauth", "allauth.account"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": PROCESSORS}}]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGIN_REDIRECT_URL = "/"
EMAIL_BACKEND = f"{__name__}.Delivery"
DEFAULT_FROM_EMAIL = "allauth@example.test"

ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_LOGIN_BY_CODE_ENABLED = True
ACCOUNT_LOGIN_BY_CODE_REQUIRED = {"password"}
ACCOUNT_RATE_LIMITS = False


class Delivery:
    def __init__(self, **_):
        pass

    def send_messages(self, messages):
        host, port = os.environ["IMAP_ADDRESS"].split(":")
        trust = ssl.create_default_context(cafile=os.environ["IMAP_CA"])
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the certificate is its own authority
        with imaplib.IMAP4_SSL(host, int(port), ssl_context=trust) as inbox:
            inbox.login(os.environ["IMAP_USER"], os.environ["IMAP_PASSWORD"])
            for message in messages:
                inbox.append("INBOX", None, None, message.message().as_bytes())
        return len(messages)


def pages():
    """Models cannot be imported while this module is being read as the settings."""
    from allauth.account.models import EmailAddress
    from django.contrib.auth.decorators import login_required
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.http import HttpResponse
    from django.urls import include, path

    def prepare(_):
        call_command("migrate", verbosity=0)
        for account in json.loads(os.environ.pop("ACCOUNTS", "[]")):
            user = User.objects.create_user(account["username"], account["username"], account["password"] or None)
            EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)
        return HttpResponse()

    @login_required
    def home(request):
        return HttpResponse(f"<h1>Rota for March</h1><p>Desk {request.user.pk}</p><a href=/accounts/logout/>Sign out</a>")

    return [path("", home), path("prepare", prepare), path("accounts/", include("allauth.urls"))]


urlpatterns = SimpleLazyObject(pages)
