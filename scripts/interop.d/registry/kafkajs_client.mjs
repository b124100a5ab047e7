// The registry client of KafkaJS, unmodified, on the registry's own port.
// Usage: node kafkajs_client.mjs formats | drop | drop-again
import assert from 'node:assert/strict'
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry'

/** @typedef {Exclude<Parameters<SchemaRegistry['register']>[0], {fields: unknown}>} Schema */

/**
 * Each has a cache of its own, so what it knows has come from the server.
 * @param {string} token the variable that holds the token
 */
function client(token = 'COUNTERSIGN_TOKEN') {
  const auth = { username: 'any', password: process.env[token] ?? '' }
  return new SchemaRegistry({ host: process.env.REGISTRY_URL ?? '', auth })
}

/**
 * @param {string} name
 * @param {Record<string, string>} fields
 */
function record(name, fields) {
  const listed = Object.entries(fields).map(([field, type]) => ({ name: field, type }))
  return JSON.stringify({ type: 'record', namespace: 'parcels', name, fields: listed })
}

/**
 * @param {Schema} schema
 * @param {string} subject
 * @param {object} value
 */
async function roundTrip(schema, subject, value) {
  const { id } = await client().register(schema, { subject })
  const decoded = await client('READER_TOKEN').decode(await client().encode(id, value))
  assert.deepEqual(JSON.parse(JSON.stringify(decoded)), value)
  assert.equal(await client('READER_TOKEN').getLatestSchemaId(subject), id)
  return id
}

const formats = [
  {
    type: SchemaType.AVRO,
    name: 'parcels.Depot',
    depot: record('Depot', { city: 'string' }),
    scan: record('Scan', { id: 'string', depot: 'parcels.Depot' }),
  },
  {
    type: SchemaType.JSON,
    name: 'urn:parcels:depot',
    depot: JSON.stringify({ $id: 'urn:parcels:depot', properties: { city: { type: 'string' } }, type: 'object' }),
    scan: JSON.stringify({ type: 'object', properties: { id: { type: 'string' }, depot: { $ref: 'urn:parcels:depot' } } }),
  },
  {
    type: SchemaType.PROTOBUF,
    name: 'depot.proto',
    depot: 'syntax = "proto3"; package parcels; message Depot { string city = 1; }',
    scan: 'syntax = "proto3"; package parcels; import "depot.proto"; message Scan { string id = 1; Depot depot = 2; }',
  },
]

/** @param {Record<string, string>} fields */
const weighing = (fields) => /** @type {Schema} */ ({ type: SchemaType.AVRO, schema: record('Scan', fields) })
const sendWithoutGrams = () => roundTrip(weighing({ scan_id: 'string' }), 'weighings-value', { scan_id: 's1' })

if (process.argv[2] === 'formats') {
  const depot = { city: 'Tromsø' }
  for (const format of formats) {
    const subject = `node-${format.type}-depot`
    const inner = /** @type {Schema} */ ({ type: format.type, schema: format.depot })
    const id = await roundTrip(inner, subject, depot)
    assert.equal(await client('READER_TOKEN').getRegistryIdBySchema(subject, inner), id)
    const references = [{ name: format.name, subject, version: 1 }]
    const outer = /** @type {Schema} */ ({ type: format.type, schema: format.scan, references })
    await roundTrip(outer, `node-${format.type}-value`, { id: 's1', depot })
  }
  await client().register(weighing({ scan_id: 'string', grams: 'double' }), { subject: 'weighings-value' })
} else if (process.argv[2] === 'drop') {
  const held = await sendWithoutGrams().then(() => assert.fail('it was not refused'), (error) => error)
  assert.equal(held.status, 409)
  console.log(held.message)
} else {
  await sendWithoutGrams()
}
