-- A SQLite results store of schema version 1. Never edit or regenerate it.
BEGIN TRANSACTION;
CREATE TABLE dq_actions (
	action_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	incident_id INTEGER,
	action VARCHAR(16),
	detail TEXT,
	acted_by TEXT,
	acted_at DATETIME,
	reason TEXT
);
INSERT INTO "dq_actions" VALUES(1,2,'accept',NULL,'ana','2025-03-09 00:00:00.000000','new level');
INSERT INTO "dq_actions" VALUES(2,3,'acknowledge',NULL,'ana','2025-03-09 00:00:00.000000',NULL);
INSERT INTO "dq_actions" VALUES(3,3,'assign','bo','ana','2025-03-09 00:00:00.000000',NULL);
INSERT INTO "dq_actions" VALUES(4,3,'mute','2025-03-10T00:00:00Z','bo','2025-03-09 00:00:00.000000','resending');
CREATE TABLE dq_checks (
	check_id VARCHAR(32) NOT NULL,
	series_id VARCHAR(32),
	check_name TEXT,
	muted_until DATETIME,
	mute_reason TEXT,
	accepted_since DATETIME,
	PRIMARY KEY (check_id)
);
INSERT INTO "dq_checks" VALUES('a57d4966345ba0e0a7ea8e1f6a652f3a','ad4fac20e790cc92cd1327dd3f36895c','rowCount','2025-03-10 00:00:00.000000','bo: resending','2025-03-03 00:00:00.000000');
CREATE TABLE dq_deliveries (
	delivery_id VARCHAR(32) NOT NULL,
	series_id VARCHAR(32),
	subject TEXT,
	delivered TEXT,
	delivered_at DATETIME,
	PRIMARY KEY (delivery_id)
);
INSERT INTO "dq_deliveries" VALUES('a57d4966345ba0e0a7ea8e1f6a652f3a','ad4fac20e790cc92cd1327dd3f36895c','"rowCount"','{"status":"failed"}','2027-01-04 15:20:37.709104');
CREATE TABLE dq_failures (
	check_id VARCHAR(32) NOT NULL,
	run_order BIGINT NOT NULL,
	series_id VARCHAR(32),
	incident_id INTEGER,
	run_time DATETIME,
	run_id TEXT,
	map_index INTEGER,
	window_start DATETIME,
	window_end DATETIME,
	passed_later BOOLEAN,
	source TEXT,
	check_name TEXT,
	rule TEXT,
	status VARCHAR(16),
	message TEXT,
	has_baseline BOOLEAN,
	owner TEXT,
	PRIMARY KEY (check_id, run_order)
);
INSERT INTO "dq_failures" VALUES('a57d4966345ba0e0a7ea8e1f6a652f3a',1740787200000000,'ad4fac20e790cc92cd1327dd3f36895c',1,'2025-03-01 00:00:00.000000','day1',-1,'2025-02-28 00:00:00.000000','2025-03-01 00:00:00.000000',0,'orders','rowCount','rowCount','failed','rowCount is off',1,NULL);
INSERT INTO "dq_failures" VALUES('a57d4966345ba0e0a7ea8e1f6a652f3a',1740960000000000,'ad4fac20e790cc92cd1327dd3f36895c',2,'2025-03-03 00:00:00.000000','day3',-1,'2025-03-02 00:00:00.000000','2025-03-03 00:00:00.000000',0,'orders','rowCount','rowCount','failed','rowCount is off',1,NULL);
INSERT INTO "dq_failures" VALUES('a57d4966345ba0e0a7ea8e1f6a652f3a',1741046400000000,'ad4fac20e790cc92cd1327dd3f36895c',3,'2025-03-04 00:00:00.000000','day4',-1,'2025-03-03 00:00:00.000000','2025-03-04 00:00:00.000000',0,'orders','rowCount','rowCount','failed','rowCount is off',1,NULL);
CREATE TABLE dq_incidents (
	incident_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	series_id VARCHAR(32),
	check_id VARCHAR(32),
	check_name TEXT,
	rule TEXT,
	source TEXT,
	status VARCHAR(16),
	message TEXT,
	has_baseline BOOLEAN,
	failed_runs INTEGER,
	opened_at DATETIME,
	last_failed_at DATETIME,
	resolved_at DATETIME,
	resolution VARCHAR(16),
	end_order BIGINT,
	merged_into INTEGER,
	owner TEXT,
	assignee TEXT,
	acknowledged_by TEXT,
	acknowledged_at DATETIME
);
INSERT INTO "dq_incidents" VALUES(1,'ad4fac20e790cc92cd1327dd3f36895c','a57d4966345ba0e0a7ea8e1f6a652f3a','rowCount','rowCount','orders','failed','rowCount is off',1,1,'2025-03-01 00:00:00.000000','2025-03-01 00:00:00.000000','2025-03-02 00:00:00.000000','passed',1740873600000000,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dq_incidents" VALUES(2,'ad4fac20e790cc92cd1327dd3f36895c','a57d4966345ba0e0a7ea8e1f6a652f3a','rowCount','rowCount','orders','failed','rowCount is off',1,1,'2025-03-03 00:00:00.000000','2025-03-03 00:00:00.000000','2025-03-09 00:00:00.000000','accepted',1740960000000000,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dq_incidents" VALUES(3,'ad4fac20e790cc92cd1327dd3f36895c','a57d4966345ba0e0a7ea8e1f6a652f3a','rowCount','rowCount','orders','failed','rowCount is off',1,1,'2025-03-04 00:00:00.000000','2025-03-04 00:00:00.000000',NULL,NULL,NULL,NULL,NULL,'bo','ana','2025-03-09 00:00:00.000000');
CREATE TABLE dq_results (
	run_key VARCHAR(32) NOT NULL,
	check_id VARCHAR(32) NOT NULL,
	check_number INTEGER,
	fingerprint TEXT,
	run_order BIGINT,
	run_time DATETIME,
	source TEXT,
	check_name TEXT,
	rule TEXT,
	status VARCHAR(16),
	check_filter TEXT,
	severity VARCHAR(16),
	evaluated BIGINT,
	violations BIGINT,
	coverage FLOAT,
	observed FLOAT,
	baseline FLOAT,
	expected_min FLOAT,
	expected_max FLOAT,
	groups_total BIGINT,
	groups_failed BIGINT,
	message TEXT,
	assignee TEXT,
	tags TEXT,
	muted_until DATETIME,
	exact TEXT,
	group_figures TEXT,
	on_holiday BOOLEAN,
	PRIMARY KEY (run_key, check_id)
);
INSERT INTO "dq_results" VALUES('a3e56ad9223861be5f56c368eaebfa41','a57d4966345ba0e0a7ea8e1f6a652f3a',1,NULL,1740787200000000,'2025-03-01 00:00:00.000000','orders','rowCount','rowCount','failed',NULL,'fail',NULL,NULL,1.0,5.0,9.0,NULL,NULL,NULL,NULL,'rowCount is off',NULL,'[]',NULL,'{"observed":5,"baseline":9}',NULL,0);
INSERT INTO "dq_results" VALUES('867e5317c21c49dc63d1651218679019','a57d4966345ba0e0a7ea8e1f6a652f3a',1,NULL,1740873600000000,'2025-03-02 00:00:00.000000','orders','rowCount','rowCount','passed',NULL,'fail',NULL,NULL,1.0,5.0,9.0,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,'{"observed":5,"baseline":9}',NULL,0);
INSERT INTO "dq_results" VALUES('56b67b298e62538137eda6aa4da17ec2','a57d4966345ba0e0a7ea8e1f6a652f3a',1,NULL,1740960000000000,'2025-03-03 00:00:00.000000','orders','rowCount','rowCount','failed',NULL,'fail',NULL,NULL,1.0,5.0,9.0,NULL,NULL,NULL,NULL,'rowCount is off',NULL,'[]',NULL,'{"observed":5,"baseline":9}',NULL,0);
INSERT INTO "dq_results" VALUES('bd0819e880588e01cae5916f802d3895','a57d4966345ba0e0a7ea8e1f6a652f3a',1,NULL,1741046400000000,'2025-03-04 00:00:00.000000','orders','rowCount','rowCount','failed',NULL,'fail',NULL,NULL,1.0,5.0,9.0,NULL,NULL,NULL,NULL,'rowCount is off',NULL,'[]',NULL,'{"observed":5,"baseline":9}',NULL,0);
CREATE TABLE dq_runs (
	run_key VARCHAR(32) NOT NULL,
	series_id VARCHAR(32),
	run_order BIGINT,
	run_time DATETIME,
	dag_id TEXT,
	task_id TEXT,
	run_id TEXT,
	map_index INTEGER,
	label TEXT,
	try_number INTEGER,
	source TEXT,
	address TEXT,
	conn_id TEXT,
	engine TEXT,
	status VARCHAR(16),
	error TEXT,
	window_start DATETIME,
	window_end DATETIME,
	evaluated_at DATETIME,
	duration_seconds FLOAT,
	valid_rows BIGINT,
	rejected_rows BIGINT,
	recorded_at DATETIME,
	PRIMARY KEY (run_key)
);
INSERT INTO "dq_runs" VALUES('a3e56ad9223861be5f56c368eaebfa41','ad4fac20e790cc92cd1327dd3f36895c',1740787200000000,'2025-03-01 00:00:00.000000','shop','check','day1',-1,NULL,1,'orders',NULL,NULL,'sqlite','failed',NULL,'2025-02-28 00:00:00.000000','2025-03-01 00:00:00.000000','2025-03-01 00:00:00.000000',0.0,NULL,NULL,'2027-01-04 15:20:37.461100');
INSERT INTO "dq_runs" VALUES('867e5317c21c49dc63d1651218679019','ad4fac20e790cc92cd1327dd3f36895c',1740873600000000,'2025-03-02 00:00:00.000000','shop','check','day2',-1,NULL,1,'orders',NULL,NULL,'sqlite','passed',NULL,'2025-03-01 00:00:00.000000','2025-03-02 00:00:00.000000','2025-03-02 00:00:00.000000',0.0,NULL,NULL,'2027-01-04 15:20:37.657558');
INSERT INTO "dq_runs" VALUES('56b67b298e62538137eda6aa4da17ec2','ad4fac20e790cc92cd1327dd3f36895c',1740960000000000,'2025-03-03 00:00:00.000000','shop','check','day3',-1,NULL,1,'orders',NULL,NULL,'sqlite','failed',NULL,'2025-03-02 00:00:00.000000','2025-03-03 00:00:00.000000','2025-03-03 00:00:00.000000',0.0,NULL,NULL,'2027-01-04 15:20:37.666200');
INSERT INTO "dq_runs" VALUES('bd0819e880588e01cae5916f802d3895','ad4fac20e790cc92cd1327dd3f36895c',1741046400000000,'2025-03-04 00:00:00.000000','shop','check','day4',-1,NULL,1,'orders',NULL,NULL,'sqlite','failed',NULL,'2025-03-03 00:00:00.000000','2025-03-04 00:00:00.000000','2025-03-04 00:00:00.000000',0.0,NULL,NULL,'2027-01-04 15:20:37.685015');
INSERT INTO "dq_runs" VALUES('051944c0bb3788ed7f1ea1330a8ecf25','ad4fac20e790cc92cd1327dd3f36895c',1741132800000000,'2025-03-05 00:00:00.000000','shop','check','day5',-1,NULL,1,'orders',NULL,NULL,'sqlite','error','Could not connect',NULL,NULL,'2025-03-05 00:00:00.000000',0.0,NULL,NULL,'2027-01-04 15:20:37.690927');
CREATE TABLE dq_schema_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT dq_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "dq_schema_version" VALUES('1');
CREATE TABLE dq_series (
	series_id VARCHAR(32) NOT NULL,
	dag_id TEXT,
	task_id TEXT,
	source TEXT,
	address TEXT,
	conn_id TEXT,
	latest_run_key VARCHAR(32),
	judged_run_key VARCHAR(32),
	recent TEXT,
	pruned_before DATETIME,
	PRIMARY KEY (series_id)
);
INSERT INTO "dq_series" VALUES('ad4fac20e790cc92cd1327dd3f36895c','shop','check','orders',NULL,NULL,'051944c0bb3788ed7f1ea1330a8ecf25','bd0819e880588e01cae5916f802d3895','[["day1",-1,"2025-03-01T00:00:00+00:00","failed"],["day2",-1,"2025-03-02T00:00:00+00:00","passed"],["day3",-1,"2025-03-03T00:00:00+00:00","failed"],["day4",-1,"2025-03-04T00:00:00+00:00","failed"],["day5",-1,"2025-03-05T00:00:00+00:00","error"]]',NULL);
CREATE UNIQUE INDEX dq_runs_in_order ON dq_runs (series_id, run_order);
CREATE UNIQUE INDEX dq_results_in_order ON dq_results (check_id, run_order);
CREATE INDEX dq_incidents_by_end ON dq_incidents (resolved_at);
CREATE INDEX dq_incidents_of_check ON dq_incidents (check_id, end_order);
CREATE INDEX dq_incidents_of_series ON dq_incidents (series_id, end_order);
CREATE INDEX dq_failures_of_incident ON dq_failures (incident_id);
CREATE INDEX dq_failures_of_run ON dq_failures (series_id, run_order);
CREATE INDEX dq_failures_of_window ON dq_failures (series_id, window_start);
CREATE INDEX dq_actions_of_incident ON dq_actions (incident_id);
CREATE INDEX dq_checks_of_series ON dq_checks (series_id);
CREATE INDEX dq_deliveries_of_series ON dq_deliveries (series_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('dq_incidents',3);
INSERT INTO "sqlite_sequence" VALUES('dq_actions',4);
COMMIT;
