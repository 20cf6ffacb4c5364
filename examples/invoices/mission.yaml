name: receipts
description: Print a receipt, with sales tax, for an invoice.
tasks:
  # The first two tasks depend on nothing, so they run side by side.
  - title: Format money
    description: >
      Create src/money.js, exporting formatMoney(cents). It shows an amount in US dollars, so 123456 gives "$1,234.56".
      Leave test/money.test.js as it is.
    expectations:
      - type: test
        command: node --test test/money.test.js

  - title: Add sales tax
    description: >
      Create src/tax.js, exporting taxOn(cents), which gives the sales tax on an amount in whole cents.
      Use the rate that we charge, and ask if you are not sure of it. Cover it in test/tax.test.js.
    expectations:
      - type: file_exists
        paths: [src/tax.js, test/tax.test.js]
      - type: test
        command: node --test test/tax.test.js

  - title: Print a receipt
    description: >
      Create src/receipt.js, exporting receipt(lines). It returns text with a row for each invoice line, then rows for
      Subtotal, Tax and Total. Build on the modules in src/. test/receipt.test.js gives the layout; leave it as it is.
    dependsOn: [Format money, Add sales tax]
    expectations:
      - type: test
        command: npm test
