import protobuf from 'protobufjs/light.js';
import { typeOf } from '../../../src-shared/wire/reflection.ts';

/** A copy of the Experiment schema, with two fields and an operation that VerbsMarks lacks. */
export function plantedSchema() {
  const root = protobuf.Root.fromJSON(typeOf('Experiment').root.toJSON());
  root.lookupType('verbslab.Characteristics').add(new protobuf.Field('plantedDepth', 1999, 'int32'));
  root.lookupType('verbslab.Experiment').add(new protobuf.Field('plantedHosts', 1999, 'string', 'repeated'));
  root.lookupEnum('verbslab.Opcode').add('RDMA_OP_PLANTED', 1999);
  return root.resolveAll().lookupType('verbslab.Experiment');
}
