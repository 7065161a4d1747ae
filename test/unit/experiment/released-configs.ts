import { BY_OPS, configText, op, openLoop, patternText, UD } from './configs.ts';

/** Between them they set every field of a LeaderConfig. Each digest is from the run.json that the first release wrote. */
export const released = [
  {
    name: 'a plain config',
    text: configText(),
    digest: 'be01f32e89a1af8b94ceb23c8b8a25ff895475ec6aaf35a07677706a151c40dc',
  },
  {
    name: 'a tuned mix',
    text: configText({
      flows: 'explicit_traffic { flows { initiator: 3 target: 1 repeat: 2 } flows { target: 2 } bidirectional: true }',
      pattern: `global_traffic_id: 7 participants { all: true } populate_op_buffers: true validate_op_buffers: true
        override_queue_depth: 64 completion_queue_policy: COMPLETION_QUEUE_POLICY_SHARED_CQ
        metrics_collection { enable_per_second_stats: true enable_tracing: true tracing_warmup_iterations: 9
          bypass_tdigest_buffering: true }`,
      ops: `${op('WRITE_IMMEDIATE', 'op_size: 100 expected_offered_load_ratio: 0.9')}
        op_ratio { op_code: RDMA_OP_READ op_size: 7 }
        op_ratio { op_code: RDMA_OP_SEND_RECEIVE ratio: 0.3 op_size: 9 initiators: [3, 0] }`,
      size: BY_OPS,
      traffic: `delay_time {} buffer_time { nanos: 5 } batch_size: 2 inline_threshold: 16 timeout: 19 min_rnr_timer: 3
        signal_only_last_op_in_batch: true num_prepost_receive_ops: 4 max_ops_to_initiate: 90 traffic_class: 106
        required_completions_for_success: 3`,
      top: `description: "Größe \\"1\\"\\n" quorum_time_out_sec: 9
        follower_alias_to_id [{ key: "z" value: 0 }, { key: "b" value: 1 }, { key: "10" value: 2 }, { key: "9" value: 3 }]
        thread_affinity_type: THREAD_AFFINITY_EXPLICIT
        explicit_thread_affinity_param { explicit_thread_affinity_configs { follower_id: 1 traffic_pattern_id: 7 cpu_core_id: 1 } }
        memory_resource_policy { pd_allocation_policy: PD_PER_FOLLOWER qp_mr_mapping: QP_USES_MRS_IN_PD num_mrs_per_pd: 2 }`,
    }),
    digest: 'afe3774616662c1162ba34c6e66665c9b154423f80aac65adba59063a6f3d601',
  },
  {
    name: 'every other kind of traffic',
    text: configText({
      flows: 'bandwidth_traffic { initiator: 1 target: 2 bidirectional: true iterations: 5000000000 }',
      load: 'closed_loop_max_outstanding: 0',
      size: 'message_size_distribution_type: 1 size_distribution_params_in_bytes { mean: 64 min: 64 max: 64 }',
      top: `thread_affinity_type: THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN
        thread_affinity_param { follower_id_to_cpu_min { key: 1 value: 0 } follower_id_to_cpu_max { key: 1 value: 2 } }
        memory_resource_policy { num_mrs_per_qp: 3 }
        ${patternText({
          flows: 'pingpong_traffic { initiator: 2 target: 3 iterations: 10 use_event: true skip_latency_stats: true }',
          connection: UD,
          ops: op('SEND_RECEIVE'),
        })}
        ${patternText({
          flows: 'incast_traffic { sinks: [1, 0] degree: 2 rest { nanos: 50000000 } sources { any_subset: 3 } }',
          pattern: 'global_traffic_id: 1',
        })}
        ${patternText({
          flows: `uniform_random_traffic { initiators { specific_followers { participant: [2, 0] } } targets {}
            qps_per_flow: 2 }`,
          load: openLoop('1e-3', 'POISSON'),
        })}`,
    }),
    digest: '7e06fc6dc781660dc9a7537bbd09d2e50367c53ac40fd6c1993af0204a403147',
  },
];
