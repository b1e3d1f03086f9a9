// A payload converter whose encoding the default one cannot read.
const { CompositePayloadConverter, UndefinedPayloadConverter } = require('@temporalio/common');

const encodingType = 'json/boxed';
const bytesOf = (text) => new TextEncoder().encode(text);

exports.payloadConverter = new CompositePayloadConverter(new UndefinedPayloadConverter(), {
  encodingType,
  toPayload: (value) => ({ metadata: { encoding: bytesOf(encodingType) }, data: bytesOf(JSON.stringify([value])) }),
  fromPayload: ({ data }) => JSON.parse(new TextDecoder().decode(data))[0],
});
