# The names that the first release defined or called. This list never grows, so that a catalog which was once
# valid stays so: where a later release wants a name that a catalog has, the engine's object takes another.
relation:
  [backfills, budget, daily_activity, erasures, graph_edges, graph_nodes, halfvec, jobs, metrics, pending_inputs,
   records, run_costs, runs, status, unresolved_links, vector, view_freshness]
function:
  [abs, all, any, api_answer, api_answer_result, api_artifact, api_artifact_use, api_artifacts, api_backfill,
   api_backfills, api_budget, api_cancel_backfill, api_catalog, api_collections, api_compatibility, api_document,
   api_document_history, api_entities, api_erase, api_explain, api_feedback, api_ingest, api_job, api_metrics,
   api_processors, api_promote, api_prune, api_query_view, api_quick_search, api_rebind_cursor, api_record,
   api_reindex, api_render_artifact, api_retry_dead_jobs, api_retry_job, api_run, api_run_processor, api_runs,
   api_search, api_snapshot_artifact, api_start_backfill, api_status, api_timeline, api_tools, api_triggers,
   api_use_artifact, api_views, apply_retention, array, array_agg, array_append, array_fill, array_position,
   array_positions, array_remove, array_replace, array_to_string, as_of, ascii, ask, avg, backlinks,
   binary_quantize, bit, bool_and, bool_or, btrim, cardinality, clock_timestamp, coalesce, concat, concat_ws, count,
   current_schema, current_setting, date_part, date_trunc, dense_rank, erase, erasure_preview, exists, explain,
   extract, format, format_type, gen_random_uuid, generate_series, generate_subscripts, graph_outline, greatest,
   halfvec, has_function_privilege, has_schema_privilege, hashtextextended, history, ingest, int4range, isfinite,
   json_populate_recordset, jsonb_agg, jsonb_array_elements, jsonb_array_elements_text, jsonb_array_length,
   jsonb_build_array, jsonb_build_object, jsonb_each, jsonb_each_text, jsonb_extract_path, jsonb_extract_path_text,
   jsonb_object, jsonb_object_agg, jsonb_object_keys, jsonb_path_query, jsonb_path_query_array,
   jsonb_populate_record, jsonb_populate_recordset, jsonb_set, jsonb_strip_nulls, jsonb_to_record,
   jsonb_to_recordset, jsonb_typeof, l2_norm, l2_normalize, least, left, length, lineage, ln, lower, ltrim,
   make_interval, max, min, nextval, now, nullif, num_nonnulls, octet_length, pg_advisory_xact_lock, pg_column_size,
   pg_current_xact_id, pg_describe_object, pg_get_serial_sequence, pg_get_triggerdef, pg_get_userbyid, pg_has_role,
   pg_input_is_valid, pg_notify, pg_relation_size, pg_sleep, pg_stat_get_live_tuples, pg_total_relation_size,
   pg_try_advisory_xact_lock, power, quote_ident, random, range_agg, rebuild_derived, refresh_views, regexp_replace,
   reindex, replace, retry_job, reverse, right, round, row, row_number, rtrim, search, set_config, set_daily_budget,
   setval, split_part, sqrt, starts_with, statement_timestamp, string_agg, string_to_array, string_to_table, strpos,
   substr, sum, tick, to_char, to_jsonb, to_regclass, trim_array, tstzmultirange, tstzrange, unnest, upper,
   upper_inf, vector_dims, width_bucket]
