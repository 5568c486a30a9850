"""The invoices that the jobs' programs hold. Run, it prints them as JSON."""

import json

HEADINGS = ["Invoice", "Customer", "Amount", "Status"]
CUSTOMERS = ["Müller GmbH", "Acme Trading", "Nordwind", "Baker and Sons", "Contoso", "Rossi SpA", "Fabrikam"]
COUNT = 150
# These rows are the same as the one before them.
REPEATED = {20, 21, 75, 149}


def rows() -> list[list[str]]:
    made: list[list[str]] = []
    for number in range(COUNT):
        amount = (number * 7919 % 997) * 10 ** (number % 4) / 100
        status = ["Paid", "Open", "Overdue"][number * number % 7 % 3]
        own = [f"INV-{1000 + number}", CUSTOMERS[number % len(CUSTOMERS)], f"{amount:,.2f}", status]
        made.append(made[-1] if number in REPEATED else own)
    return made


if __name__ == "__main__":
    print(json.dumps(rows()))
