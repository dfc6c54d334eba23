"""What the demo's user worked on, and when."""

from typing import NamedTuple

from .provider import CODEX, HOSTED, LAPTOP, MINI, OPUS, SONNET, DemoModel


class Chore(NamedTuple):
    days_ago: int
    project: str
    title: str
    edits: int
    habits: str = ""  # words that `work.Coding` acts on
    model: DemoModel = OPUS
    skill: str = ""


SHOP, BILLING, APP, INFRA = "storefront", "billing-api", "mobile-app", "infra"

TASKS = (
    Chore(59, SHOP, "Filter products by size and colour", 24, "logs"),
    Chore(58, BILLING, "Credit notes for partial refunds", 22, "breaks"),
    Chore(57, APP, "Scan a card with the camera", 16, model=CODEX),
    Chore(55, BILLING, "Move payouts to a job queue", 36, "survey breaks"),
    Chore(53, SHOP, "Rewrite the address form", 42, "verbose breaks"),
    Chore(52, INFRA, "Upgrade the cluster", 34, "logs breaks"),
    Chore(50, APP, "Sign in with a passkey", 8, model=HOSTED),
    Chore(49, SHOP, "Wish lists", 38, "rereads breaks"),
    Chore(47, BILLING, "Check the tax tables", 10, "delegates"),
    Chore(45, BILLING, "Dunning emails for failed payments", 46, "verbose breaks"),
    Chore(44, SHOP, "Cut release 4.11", 6, "slash", skill="release-runbook"),
    Chore(42, SHOP, "Stock levels on the product page", 40, "survey breaks"),
    Chore(40, APP, "Order tracking on a map", 24, "switch verbose"),
    Chore(38, BILLING, "Prorate a change of plan", 44, "rereads breaks"),
    Chore(36, SHOP, "Add gift cards to the basket", 34, "logs breaks"),
    Chore(34, BILLING, "Round VAT per line, not per invoice", 28, "logs"),
    Chore(32, APP, "Remember the last delivery address", 14, model=SONNET),
    Chore(29, SHOP, "Speed up the product search page", 20, "logs"),
    Chore(28, BILLING, "Make refund webhooks idempotent", 16, "rereads"),
    Chore(28, INFRA, "Rotate the staging certificates", 3, "abandoned", SONNET),
    Chore(27, APP, "Offline mode for the order list", 18, model=CODEX),
    Chore(
        26, BILLING, "Split the invoices table by year", 24, "breaks", skill="postgres-migrations"
    ),
    Chore(25, SHOP, "Cut release 4.12", 5, "slash", skill="release-runbook"),
    Chore(23, SHOP, "Tidy the coupon validation errors", 4, "abandoned", MINI),
    Chore(22, SHOP, "Fix flaky checkout test", 66, "logs rereads verbose loop breaks"),
    Chore(21, BILLING, "Audit payout rounding across services", 10, "delegates"),
    Chore(20, INFRA, "Why did the queue back up overnight?", 8, "logs", skill="incident-triage"),
    Chore(20, APP, "Translate the receipt screen", 7, model=HOSTED),
    Chore(19, BILLING, "Retry failed SEPA mandates", 22, "verbose abandoned"),
    Chore(18, SHOP, "Drop the legacy price cache", 15, "survey switch"),
    Chore(16, INFRA, "Try the laptop model on a small fix", 2, model=LAPTOP),
    Chore(15, BILLING, "Migrate billing to SQLAlchemy 2", 72, "survey rereads verbose breaks"),
    Chore(14, SHOP, "Cut release 4.13", 12, "reload", skill="release-runbook"),
    Chore(13, APP, "Crash when a voucher has expired", 9, "logs abandoned", SONNET),
    Chore(13, SHOP, "Show delivery dates in the cart", 19, "breaks"),
    Chore(12, APP, "Dark mode for the payment sheet", 13, model=CODEX),
    Chore(11, BILLING, "Dispute evidence upload", 25, "rereads"),
    Chore(9, INFRA, "Trim the Docker images", 5, "abandoned", SONNET),
    Chore(8, INFRA, "Trace the 502s behind the load balancer", 38, "logs loop breaks"),
    Chore(7, SHOP, "Review error handling in checkout", 12, "delegates survey"),
    Chore(7, BILLING, "Index the ledger by customer", 8, skill="postgres-migrations"),
    Chore(6, APP, "Push notifications for shipments", 21, "switch verbose"),
    Chore(5, BILLING, "Multi-currency quotes", 44, "rereads breaks verbose"),
    Chore(4, SHOP, "Cut release 4.14", 6, "slash abandoned", skill="release-runbook"),
    Chore(3, INFRA, "Alert on slow webhook deliveries", 6, model=HOSTED),
    Chore(2, SHOP, "Guest checkout without an account", 28, "logs survey rerouted"),
    Chore(1, BILLING, "Export receipts as PDF", 17, "verbose"),
)
EARLIER_TODAY = Chore(0, APP, "Share an order by link", 5, model=CODEX)
LIVE = Chore(0, SHOP, "Apple Pay on the basket page", 12, "abandoned")

PULL_REQUESTS = (
    (51, "Review #851: credit notes"),
    (37, "Review #866: prorated plans"),
    (24, "Review #874: idempotent refund webhooks"),
    (17, "Review #881: remove the price cache"),
    (12, "Review #890: SQLAlchemy 2 session handling"),
    (10, "Review #893: dispute evidence upload"),
    (4, "Review #902: multi-currency quotes"),
    (1, "Review #907: guest checkout"),
)
QUESTIONS = (
    ("What is 17:30 Lisbon time in New York?", "12:30."),
    ("Git command to undo my last commit?", "git reset --soft HEAD~1 keeps the changes staged."),
    ("Which HTTP status means too many requests?", "429."),
    ("Cron line for weekdays at nine?", "0 9 * * 1-5"),
    ("How many bytes is a UUID?", "16, or 36 characters as text."),
    ("Is it 'cancelled' or 'canceled'?", "Both: two l's in British English, one in American."),
    ("What is 23% VAT on 149 euros?", "34.27, so 183.27 in all."),
    ("Default port of Redis?", "6379."),
    ("Portuguese for 'receipt'?", "Recibo."),
    ("How long is an IBAN at most?", "34 characters."),
    ("ISO code of the Swiss franc?", "CHF."),
    ("Thanks, that is all for today", "Any time."),
)
