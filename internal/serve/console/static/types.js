// The API's answers, as far as the console reads them. /openapi.json has them whole.

/** @typedef {Record<string, number | string>} Amounts  A string is a number that a double cannot hold. */

/**
 * @template Row
 * @typedef {Money & {sequence: number, zone: string, at: string, from: string, to: string, rows: Row[], totals?: Row[], next?: string,
 *   last_seen?: Record<string, string>, uncovered?: Gap[]}} Result
 */

/**
 * Only answers about money have these fields. Their figures are text, so that no digit is lost.
 * @typedef {{month: string, currency: string, decimals: number, ended: boolean, total: string, teams: {team: string, total: string}[],
 *   statement?: {id: string, closed_at: string, head_hash: string, reason?: string, despite?: {kind: string}[]}}} Money
 * @typedef {{month: string, team: string, kind: string, cluster?: string, label?: string, resource?: string, price?: string,
 *   reason?: string, seconds?: string, quantity?: string, unit?: string, amount: string, adjustment?: boolean}} Line
 * @typedef {{cluster: string, container: string, name: string, app: string, user: string, queue: string,
 *   seconds: string, quantity: string, amount: string}} Part
 * @typedef {{sequence: number, type: string, cluster: string, change?: 'new' | 'gone', from?: string, to?: string, at?: string,
 *   priority?: number, label?: string, queue?: string, user?: string, tags?: Record<string, string>, team?: string, team_from?: string,
 *   resource?: string, price?: string, preempted_price?: string, policy?: string, amount?: string, reason?: string}} Term
 * @typedef {{month: string, total: string, adjustments: string, sequence: number}} Summary
 * @typedef {{team: string, cluster?: string, resource?: string, unit: string, first_month: string, last_month: string, amount: string,
 *   spent: string, remaining: string, forecast: string, share?: number, runs_out?: string}} Budget
 */

/**
 * @typedef {{cluster: string, from: string, to: string}} Gap
 * @typedef {{kind: string, cluster: string, blocking: boolean, from?: string, to?: string, detail: string, command: string}} Finding
 * @typedef {{cluster: string, label: string, resource: string, peak: number, peak_at: string, p50: number, p95: number, p99: number,
 *   mean: number}} Peak
 * @typedef {{started: number, p50?: number, p95?: number, max?: number, mean?: number, abandoned: number, waiting: number,
 *   unknown: number}} Wait
 * @typedef {{cluster: string, label: string, node: string, outages: number, seconds: number, capacity_seconds: Amounts,
 *   since?: string}} Downtime
 * @typedef {{section: string, cluster: string, text: string, command: string}} Observation
 * @typedef {{kind: 'node' | 'app' | 'container' | 'user', cluster: string, id: string, name?: string}} Found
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
 * @typedef {{cluster: string, kind: string, time: string, resolved: boolean, raised_sequence: number, resolved_sequence?: number, acknowledged?: boolean,
 *   cause: {source: string, id: string, sequence: number}, node?: string, container?: string,
 *   requested?: Amounts, applied?: Amounts, shortfall?: Amounts, lost?: Amounts, reason?: string, sentence: string}} Anomaly
 * @typedef {{time: string, book: string, label: string, node: string, container: string, resources: Amounts}} Posting
 * @typedef {{cluster: string, sequence: number, recorded_at: string, sender: string, hash: string, time: string, type: string,
 *   source: string, id: string, import: string, inferred: boolean, data: Record<string, unknown>, outcome: string,
 *   voids?: number, voided_by?: number, bytes?: string, postings: Posting[], anomalies: Anomaly[]}} LogRecord
 * @typedef {{cluster: string, first_time?: string, last_time?: string, open_anomalies: Record<string, number>}} Cluster
 * @typedef {{version: string, sequence: number, head_hash: string, lag?: number, problems: string[], clusters: Cluster[],
 *   billing_zone?: string, token?: {name: string, role: string, clusters?: string[], teams?: string[]}}} Status
 */

/**
 * @typedef {{labels: Label, nodes: ClusterNode, containers: Container, queues: Queue, usage: Usage, app: App,
 *   headroom: Headroom, history: LogRecord, anomalies: Anomaly, search: Found,
 *   bill: Line, 'bill/containers': Part, 'bill/terms': Term, 'statement/show': Line, statements: Summary, budgets: Budget,
 *   check: Finding, peaks: Peak, waits: Wait, downtime: Downtime, incident: Observation}} Rows  The row of each report.
 * @typedef {Record<string, string | number | string[] | undefined>} Query  What is undefined is left out.
 * @typedef {{from: number, to: number}} Span  In Unix milliseconds.
 */

export {};
