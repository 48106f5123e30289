# One business with one number. docs/reference/configuration.md lists every key.
adminKey: ${FAIRLANE_ADMIN_KEY}

apps:
  main:
    appSecret: ${WHATSAPP_APP_SECRET}
    verifyToken: ${WHATSAPP_VERIFY_TOKEN}

accounts:
  main:
    token: ${WHATSAPP_TOKEN}

numbers:
  shop:
    account: main
    phoneNumberId: "200000000000001"
    tenants: [acme]

tenants:
  acme:
    key: ${ACME_KEY}
