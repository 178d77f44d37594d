asyncapi: 3.0.0
info:
  title: DFO Trade Engine
  version: 1.0.0
  description: |
    Read with `isolation.level=read_committed`. Each event is the full state of its key, and may be repeated: drop
    any whose `version` is not above the last that you handled for that key. Ignore fields that you do not know, and
    stop or set aside on a `schemaVersion` that you do not know. There are no tombstones. Topic names and partition
    counts are defaults, which a deployment can change.
defaultContentType: application/json
channels:
  iceTradeUpdates:
    address: ebury.dfo.ice-trade-updates
    description: The latest state of each ICE trade leg.
    messages:
      IceTradeUpdate:
        $ref: "#/components/messages/IceTradeUpdate"
    bindings:
      $ref: "#/components/channelBindings/compacted"
  iceTradeFailures:
    address: ebury.dfo.ice-trade-failures
    description: Legs that cannot be published until they are fixed in ICE.
    messages:
      IceTradeFailure:
        $ref: "#/components/messages/IceTradeFailure"
    bindings:
      $ref: "#/components/channelBindings/compacted"
  quantumOutgoing:
    address: ebury.treasury.quantum.outgoing
    description: |
      Changes to Quantum's records, in the order that it must import them. These have no `version`: drop a message
      whose `idempotencyKey` you have seen.
    messages:
      Instrument:
        $ref: "#/components/messages/Instrument"
    bindings:
      kafka:
        partitions: 1
        topicConfiguration:
          cleanup.policy: [delete]
          retention.ms: -1
  tradeUpdates:
    address: ebury.dfo.trade-updates
    description: The latest state of each trade in FpML's terms, whichever system booked it.
    messages:
      TradeUpdate:
        $ref: "#/components/messages/TradeUpdate"
    bindings:
      $ref: "#/components/channelBindings/compacted"
  brokerDealEntities:
    address: ebury.treasury.broker-deal-entities
    description: The latest state of each broker deal, with the entity and branch that it is reported under.
    messages:
      BrokerDealEburyEntity:
        $ref: "#/components/messages/BrokerDealEburyEntity"
    bindings:
      $ref: "#/components/channelBindings/compacted"
operations:
  publishBrokerDealEburyEntity:
    action: send
    channel:
      $ref: "#/channels/brokerDealEntities"
  publishInstrument:
    action: send
    channel:
      $ref: "#/channels/quantumOutgoing"
  publishIceTradeUpdate:
    action: send
    channel:
      $ref: "#/channels/iceTradeUpdates"
  publishIceTradeFailure:
    action: send
    channel:
      $ref: "#/channels/iceTradeFailures"
  publishTradeUpdate:
    action: send
    channel:
      $ref: "#/channels/tradeUpdates"
components:
  channelBindings:
    compacted:
      kafka:
        partitions: 12
        topicConfiguration:
          cleanup.policy: [compact]
          retention.ms: -1
  messages:
    # Draft 7 is the JSON Schema dialect that AsyncAPI tools read. The schemas declare 2020-12.
    IceTradeUpdate:
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema:
          $ref: ../../src/dfo_trade_engine/events/schemas/ice-trade-update.v1.json
      bindings:
        kafka:
          key:
            type: string
            description: The event's `id`, placed by Java's murmur2.
    IceTradeFailure:
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema:
          $ref: ../../src/dfo_trade_engine/events/schemas/ice-trade-failure.v1.json
      bindings:
        kafka:
          key:
            type: string
            description: The event's `tradeLegId` in decimal, placed by Java's murmur2.
    Instrument:
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema:
          $ref: ../../src/dfo_trade_engine/events/schemas/instrument.v1.json
      bindings:
        kafka:
          key:
            type: string
            description: The event's `idempotencyKey`.
    BrokerDealEburyEntity:
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema:
          $ref: ../../src/dfo_trade_engine/events/schemas/broker-deal-ebury-entity.v1.json
      bindings:
        kafka:
          key:
            type: string
            description: The event's `id`, placed by Java's murmur2.
    TradeUpdate:
      payload:
        schemaFormat: application/schema+json;version=draft-07
        schema:
          $ref: ../../src/dfo_trade_engine/events/schemas/trade-update.v1.json
      bindings:
        kafka:
          key:
            type: string
            description: The event's `id`, placed by Java's murmur2.
