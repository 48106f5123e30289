# Several businesses on PostgreSQL, with RabbitMQ intake. docs/reference/configuration.md lists every key.
listen: 0.0.0.0:8080
store: ${DATABASE_URL}
adminKey: ${FAIRLANE_ADMIN_KEY}
secretsKey: ${FAIRLANE_SECRETS_KEY}
slots: 1024
maxSlots: 4096
retention: 14d

lanes:
  # A second login code does less harm than none.
  critical: { ttl: 5m, onUnknown: resend }

apps:
  main:
    appSecret: ${WHATSAPP_APP_SECRET}
    verifyToken: ${WHATSAPP_VERIFY_TOKEN}
    # The help desk goes on getting Meta's webhooks, without the statuses of campaigns.
    forward:
      - url: https://helpdesk.example.com/whatsapp

accounts:
  retail:
    token: ${RETAIL_TOKEN}
    dailyRecipients: 100000
  bank:
    token: ${BANK_TOKEN}
    appSecretProof: true

numbers:
  shop:
    account: retail
    phoneNumberId: "200000000000001"
    wabaId: "100000000000001"
    tenants: [acme, outlet]
  alerts:
    account: bank
    phoneNumberId: "200000000000002"
    wabaId: "100000000000002"
    tenants: [bank]
    rate: 1000
    reserve: 10%

tenants:
  acme:
    key: ${ACME_KEY}
    weight: 2
    defaultCountry: BR
    events:
      url: https://acme.example.com/fairlane
      secret: ${ACME_EVENTS_SECRET}
  outlet:
    key: ${OUTLET_KEY}
    maxQueued: 500000
    rate: 20
    dailyMessages: 50000
  bank:
    key: ${BANK_KEY}
    criticalTemplates: [login_code, payment_request]

rabbitmq:
  url: ${RABBITMQ_URL}
  queues:
    - { name: bank.outbound, tenant: bank }
