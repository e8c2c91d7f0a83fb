// The API's answers, as far as the console reads them. /openapi.json has them whole.

/** @typedef {Record<string, number | string>} Amounts  A string is a number that a double cannot hold. */

/**
 * @template Row
 * @typedef {{sequence: number, at: string, from: string, to: string, rows: Row[], next?: string}} Result
 */

/**
 * @typedef {{capacity: Amounts, allocated: Amounts, reserved: Amounts, available: Amounts, overcommitted: Amounts,
 *   load: number}} Books
 * @typedef {{allocated_seconds: Amounts, reserved_seconds: Amounts, pending_seconds: Amounts, preempted_seconds: Amounts}} Seconds
 * @typedef {{app: string, user: string, queue: string, tags: Record<string, string>}} Owner
 * @typedef {Books & {cluster: string, label: string, exclusive: boolean, active_nodes: number, pending: Amounts}} Label
 * @typedef {Books & {cluster: string, node: string, label: string, present: boolean, active: boolean, size: Amounts,
 *   since?: string, containers: number}} ClusterNode
 * @typedef {Owner & Partial<Seconds> & {cluster: string, container: string, name: string, state: string, node: string,
 *   label: string, resources: Amounts, start: string, end?: string}} Container
 * @typedef {{cluster: string, label: string, queue: string, share: number, used: Amounts, guaranteed: Amounts,
 *   used_capacity_percent: number, absolute_used_capacity_percent: number}} Queue
 * @typedef {Seconds & {start: string, end: string, other?: boolean, capacity_seconds?: Amounts,
 *   reported?: Seconds, adjustment?: Seconds}} Usage
 * @typedef {Seconds & {cluster: string, app: string, user: string, queue: string, labels: string[], start: string, end?: string,
 *   containers: number, used_containers: number, reserved_containers: number, pending_containers: number,
 *   used: Amounts, reserved: Amounts, needed: Amounts, pending: Amounts,
 *   queue_usage_percent: number, cluster_usage_percent: number}} App
 * @typedef {{cluster: string, label: string, pending_containers: number, available: Amounts | null, fits?: number,
 *   fits_borrowed?: number}} Headroom
 * @typedef {{cluster: string, kind: string, time: string, resolved: boolean, resolved_sequence?: number,
 *   cause: {source: string, id: string, sequence: number}, node?: string, container?: string,
 *   requested?: Amounts, applied?: Amounts, shortfall?: Amounts, lost?: Amounts, reason?: string, sentence: string}} Anomaly
 * @typedef {{time: string, book: string, label: string, node: string, container: string, resources: Amounts}} Posting
 * @typedef {{cluster: string, sequence: number, recorded_at: string, sender: string, hash: string, time: string, type: string,
 *   source: string, id: string, import: string, inferred: boolean, data: Record<string, unknown>, outcome: string,
 *   voids?: number, voided_by?: number, bytes?: string, postings: Posting[], anomalies: Anomaly[]}} LogRecord
 * @typedef {{cluster: string, first_time?: string, last_time?: string, open_anomalies: Record<string, number>}} Cluster
 * @typedef {{version: string, sequence: number, lag?: number, problems: string[], clusters: Cluster[]}} Status
 */

/**
 * @typedef {{labels: Label, nodes: ClusterNode, containers: Container, queues: Queue, usage: Usage, app: App,
 *   headroom: Headroom, history: LogRecord, anomalies: Anomaly}} Rows  The row of each report.
 * @typedef {Record<string, string | number | string[] | undefined>} Query  What is undefined is left out.
 * @typedef {{from: number, to: number}} Span  In Unix milliseconds.
 */

export {};
