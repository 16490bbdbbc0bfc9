BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0013');
CREATE TABLE "alerts" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project_id INTEGER NOT NULL, 
	commit_id INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	note TEXT, 
	triaged_by TEXT, 
	announced BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	reason TEXT, 
	joined_id INTEGER, 
	revision INTEGER DEFAULT '0' NOT NULL, 
	CONSTRAINT fk_alerts_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_alerts_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "alerts" VALUES(1,1,3,'accepted','Known.
Looking.','PACELINE_ADMIN_TOKEN',1,'2026-12-29 16:29:35.324057',NULL,NULL,2);
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	alert_id INTEGER, 
	kind TEXT NOT NULL, 
	previous_id INTEGER NOT NULL, 
	commit_id INTEGER NOT NULL, 
	"before" DOUBLE NOT NULL, 
	"after" DOUBLE NOT NULL, 
	worse BOOLEAN NOT NULL, 
	state TEXT NOT NULL, 
	confirmation TEXT NOT NULL, 
	investigation_id INTEGER, 
	details JSON NOT NULL, 
	created_at DATETIME NOT NULL, decided_ratio DOUBLE, places JSON, grouped BOOLEAN DEFAULT 1 NOT NULL, reach_from BIGINT, reach_to BIGINT, decided_after BIGINT, 
	CONSTRAINT pk_changes PRIMARY KEY (id), 
	CONSTRAINT fk_changes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_changes_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_changes_investigation_id FOREIGN KEY(investigation_id) REFERENCES investigations (id), 
	CONSTRAINT fk_changes_previous_id FOREIGN KEY(previous_id) REFERENCES commits (id), 
	CONSTRAINT fk_changes_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT fk_changes_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "changes" VALUES(1,1,1,1,'step',2,3,100.0,90.0,1,'accepted','confirmed',1,'{"recent": true, "redefined": false, "submodules": [], "interval": [-0.10499999999999998, -0.09499999999999997], "operators": [], "output": "same"}','2026-12-29 16:29:35.298093',1.11111111111111116045e+00,NULL,1,1,2,NULL);
CREATE TABLE chores (
	name TEXT NOT NULL, 
	free_at DATETIME NOT NULL, 
	succeeded_at DATETIME, 
	CONSTRAINT pk_chores PRIMARY KEY (name)
);
INSERT INTO "chores" VALUES('tidy','2026-12-29 16:29:36.503134','2026-12-29 16:29:36.503136');
CREATE TABLE commits (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	sha TEXT NOT NULL, 
	position BIGINT, 
	fork_position BIGINT, 
	subject TEXT NOT NULL, 
	author TEXT NOT NULL, 
	time DATETIME NOT NULL, 
	tag TEXT, 
	CONSTRAINT pk_commits PRIMARY KEY (id), 
	CONSTRAINT fk_commits_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT uq_commits_project_id_sha UNIQUE (project_id, sha)
);
INSERT INTO "commits" VALUES(1,1,'9588e7dc98654396a2c0d2ca5b703238ee91fc73',0,NULL,'Start','Tester','2026-12-29 16:29:34.000000',NULL);
INSERT INTO "commits" VALUES(2,1,'1857f05d44e870bfd5713873ef2afe72f3f0824f',1,NULL,'Commit 1','Tester','2026-12-29 16:29:35.000000',NULL);
INSERT INTO "commits" VALUES(3,1,'3ac78bacb49e03113f0535206a33f5aeac4beace',2,NULL,'Commit 2','Tester','2026-12-29 16:29:35.000000',NULL);
INSERT INTO "commits" VALUES(4,1,'bf48ca500a9ad136103e6324065f74bfdd7c808a',NULL,2,'A change','Tester','2026-12-29 16:29:35.000000',NULL);
INSERT INTO "commits" VALUES(5,3,'c0',1798561776239313,NULL,'','','2026-12-29 16:29:36.239313',NULL);
INSERT INTO "commits" VALUES(6,3,'c1',1798561776239314,NULL,'','','2026-12-29 16:29:36.239313',NULL);
INSERT INTO "commits" VALUES(7,3,'c2',1798561776239315,NULL,'','','2026-12-29 16:29:36.239313',NULL);
INSERT INTO "commits" VALUES(8,3,'c3',1798561776252224,NULL,'','','2026-12-29 16:29:36.252224',NULL);
INSERT INTO "commits" VALUES(9,3,'c4',1798561776252225,NULL,'','','2026-12-29 16:29:36.252224',NULL);
CREATE TABLE deliveries (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	guid TEXT NOT NULL, 
	event TEXT NOT NULL, 
	body BLOB NOT NULL, 
	state TEXT NOT NULL, 
	outcome TEXT, 
	failures INTEGER NOT NULL, 
	received_at DATETIME NOT NULL, 
	try_at DATETIME NOT NULL, 
	CONSTRAINT pk_deliveries PRIMARY KEY (id), 
	CONSTRAINT fk_deliveries_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT uq_deliveries_project_id_guid UNIQUE (project_id, guid)
);
INSERT INTO "deliveries" VALUES(1,1,'8164ad5e-0cf1-4041-a916-0c1c2c152737','pull_request',X'7B22616374696F6E223A20226F70656E6564222C202270756C6C5F72657175657374223A207B226E756D626572223A20312C20227469746C65223A202241206368616E6765222C202275736572223A207B226C6F67696E223A2022617574686F72227D2C202268746D6C5F75726C223A202268747470733A2F2F6769746875622E696E76616C69642F61636D652F6D6F64656C732F70756C6C2F31222C20227374617465223A20226F70656E222C202268656164223A207B22726566223A2022746F706963222C2022736861223A202262663438636135303061396164313336313033653633323430363566373462666464376338303861222C20227265706F223A207B2266756C6C5F6E616D65223A202261636D652F6D6F64656C73227D7D2C202262617365223A207B22726566223A20226D6173746572222C2022736861223A202266666666666666666666666666666666666666666666666666666666666666666666666666666666222C20227265706F223A207B2266756C6C5F6E616D65223A202261636D652F6D6F64656C73227D7D2C20226472616674223A2066616C73652C2022757064617465645F6174223A2022323032362D31322D32395431363A33303A33365A227D2C20227265706F7369746F7279223A207B2266756C6C5F6E616D65223A202261636D652F6D6F64656C73227D7D','done','Pull request 1: started run 6',0,'2026-12-29 16:29:35.892007','2026-12-29 16:29:35.892011');
CREATE TABLE former_names (
	name TEXT NOT NULL, 
	project_id INTEGER NOT NULL, 
	CONSTRAINT pk_former_names PRIMARY KEY (name), 
	CONSTRAINT fk_former_names_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "former_names" VALUES('former name',3);
CREATE TABLE imported_series (
	series_id INTEGER NOT NULL, 
	import_id INTEGER NOT NULL, 
	commits JSON NOT NULL, 
	CONSTRAINT pk_imported_series PRIMARY KEY (series_id, import_id), 
	CONSTRAINT fk_imported_series_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT fk_imported_series_import_id FOREIGN KEY(import_id) REFERENCES imports (id)
);
INSERT INTO "imported_series" VALUES(3,1,'[[5, 5]]');
CREATE TABLE imports (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project_id INTEGER NOT NULL, 
	file TEXT, 
	stored INTEGER NOT NULL, 
	series INTEGER NOT NULL, 
	changed INTEGER NOT NULL, 
	earlier_data_at DATETIME, 
	earlier_directions JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	created_by TEXT NOT NULL, 
	undone_at DATETIME, 
	undone_by TEXT, 
	CONSTRAINT fk_imports_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "imports" VALUES(1,3,'upload',1,1,1,'2026-12-29 16:29:36.263534','{}','2026-12-29 16:29:36.359115','PACELINE_ADMIN_TOKEN',NULL,NULL);
CREATE TABLE investigations (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	active BOOLEAN NOT NULL, 
	line JSON NOT NULL, 
	series JSON NOT NULL, 
	pool TEXT NOT NULL, 
	size TEXT NOT NULL, 
	threads INTEGER NOT NULL, 
	resolution DOUBLE NOT NULL, 
	runs JSON NOT NULL, 
	problem TEXT, 
	CONSTRAINT pk_investigations PRIMARY KEY (id), 
	CONSTRAINT fk_investigations_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "investigations" VALUES(1,1,0,'["9588e7dc98654396a2c0d2ca5b703238ee91fc73", "1857f05d44e870bfd5713873ef2afe72f3f0824f", "3ac78bacb49e03113f0535206a33f5aeac4beace"]','{"f793735781a28bdb802649139db97d4a": 1}','cpu','quick',1,0.03,'[3, 4, 5]',NULL);
CREATE TABLE "jobs" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id INTEGER NOT NULL, 
	pool TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	expected INTEGER NOT NULL, 
	finished INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	losses INTEGER NOT NULL, 
	worker_id TEXT, 
	token_id INTEGER, 
	lease_until DATETIME, 
	heartbeat INTEGER NOT NULL, 
	activity TEXT NOT NULL, 
	log_bytes BIGINT NOT NULL, 
	error TEXT, 
	unbuilt TEXT, 
	notes JSON NOT NULL, 
	loaded JSON NOT NULL, 
	surroundings JSON, 
	started_at DATETIME, 
	finished_at DATETIME, 
	listing TEXT, 
	not_before DATETIME, key_digest TEXT, 
	CONSTRAINT fk_jobs_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_jobs_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "jobs" VALUES(1,1,'cpu',0,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:35.145401','2026-12-29 16:29:35.207142',NULL,NULL,'bd4139d54387cd908e86111ef858a9a3b9e4a57a041180467a8185b413725666');
INSERT INTO "jobs" VALUES(2,2,'cpu',0,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:35.249566','2026-12-29 16:29:35.281689',NULL,NULL,'2ba7de0e71542fbdbced2d7b0969ed6502e6a82dfb937fee75cf959315e1f05c');
INSERT INTO "jobs" VALUES(3,3,'cpu',2,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:35.380356','2026-12-29 16:29:35.604883',NULL,NULL,'d5c19d0430c82fc08862ee36f8c0b5fbe27f2aab5bbf80b474e29aeccc5960d5');
INSERT INTO "jobs" VALUES(4,4,'cpu',2,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:35.652182','2026-12-29 16:29:35.676943',NULL,NULL,'c5778147304b0691d1f59936dabd6f2524a2973887d583717b293850db1c3c60');
INSERT INTO "jobs" VALUES(5,5,'cpu',2,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:35.724957','2026-12-29 16:29:35.752078',NULL,NULL,'5aa195cd2e0023839063aec17718abedcd23ad4ea2c841231ba710f19e52cd8a');
INSERT INTO "jobs" VALUES(6,6,'cpu',0,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:36.046727','2026-12-29 16:29:36.074007',NULL,NULL,'a31eef1780b04f3033a14923dddfc04ea74d14766ab53173742aef76ca5a2ca7');
INSERT INTO "jobs" VALUES(7,7,'cpu',1,'done',1,1,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,NULL,0,'',33,NULL,NULL,'[]','{}','{"kernel": "6.1", "driver": null, "gpu_memory_bytes": null, "gpu_tenants": 0, "gpu_tenant_bytes": 0}','2026-12-29 16:29:36.084979','2026-12-29 16:29:36.113810',NULL,NULL,'81023145f009faa8d3c261db17595a0ffebf3650e218d27caec8896e4efd981a');
INSERT INTO "jobs" VALUES(8,8,'cpu',0,'cancelled',1,0,0,0,NULL,NULL,NULL,0,'',0,'Cancelled by PACELINE_ADMIN_TOKEN.',NULL,'[]','{}',NULL,NULL,'2026-12-29 16:29:36.424742',NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(9,9,'cpu',0,'running',1,0,1,0,'5658972e9cb44ff1dcdc6a7a4cbf5397',1,'2026-12-29 16:30:21.465567',0,'',33,NULL,NULL,'[]','{}',NULL,'2026-12-29 16:29:36.465549',NULL,NULL,NULL,'15bcd6e68b34b276f9aa6caa266b69866d6674c5b4d9301730bfca1e6020854b');
INSERT INTO "jobs" VALUES(10,10,'cpu',0,'queued',1,0,0,0,NULL,NULL,NULL,0,'',0,NULL,NULL,'[]','{}',NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE kept_points (
	series_id INTEGER NOT NULL, 
	commit_id INTEGER NOT NULL, 
	value DOUBLE, 
	raw DOUBLE, 
	steadied BOOLEAN NOT NULL, 
	excluded BOOLEAN NOT NULL, 
	reference_id INTEGER, 
	reference_raw DOUBLE, 
	run_id INTEGER, 
	details JSON, import_id INTEGER, 
	CONSTRAINT pk_kept_points PRIMARY KEY (series_id, commit_id), 
	CONSTRAINT fk_kept_points_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_kept_points_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "kept_points" VALUES(3,8,3.0,3.0,0,0,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE listings (
	"key" TEXT NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_listings PRIMARY KEY ("key")
);
INSERT INTO "listings" VALUES('00000000000000000000000000000000','[]');
CREATE TABLE log_chunks (
	job_id INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	"end" BIGINT NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_log_chunks PRIMARY KEY (job_id, start), 
	CONSTRAINT fk_log_chunks_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "log_chunks" VALUES(1,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(2,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(3,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(4,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(5,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(6,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(7,0,33,'Attempt 1 on scripted (Test CPU)
');
INSERT INTO "log_chunks" VALUES(9,0,33,'Attempt 1 on scripted (Test CPU)
');
CREATE TABLE notices (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	address TEXT NOT NULL, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	send_at DATETIME NOT NULL, reached JSON, 
	CONSTRAINT pk_notices PRIMARY KEY (id), 
	CONSTRAINT fk_notices_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "notices" VALUES(1,1,'json://notices.invalid/hook','Not sent yet','Its body.',0,'2026-12-29 16:29:36.503857',NULL);
CREATE TABLE points (
	series_id INTEGER NOT NULL, 
	commit_id INTEGER NOT NULL, 
	position BIGINT, 
	value DOUBLE, 
	raw DOUBLE, 
	steadied BOOLEAN NOT NULL, 
	excluded BOOLEAN NOT NULL, 
	reference_id INTEGER, 
	reference_raw DOUBLE, 
	run_id INTEGER, 
	details JSON, origin_id INTEGER, import_id INTEGER, 
	CONSTRAINT pk_points PRIMARY KEY (series_id, commit_id), 
	CONSTRAINT fk_points_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_points_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "points" VALUES(1,1,0,100.0,100.0,1,0,NULL,NULL,1,'{"kernel": "6.1", "definition": "a0d750260e64", "pool": "cpu", "size": "quick", "threads": 1, "verdict": "measured"}',NULL,NULL);
INSERT INTO "points" VALUES(1,3,2,90.0,90.0,1,0,1,100.0,2,'{"kernel": "6.1", "definition": "a0d750260e64", "pool": "cpu", "size": "quick", "threads": 1, "verdict": "measured"}',NULL,NULL);
INSERT INTO "points" VALUES(1,2,1,100.0,100.0,1,0,1,100.0,4,'{"kernel": "6.1", "definition": "a0d750260e64", "pool": "cpu", "size": "quick", "threads": 1, "change": 0.0, "verdict": "unchanged", "change_error": 0.0025510204081632655, "error": 0.0025510204081632655}',NULL,NULL);
INSERT INTO "points" VALUES(1,4,NULL,80.0,80.0,1,0,3,90.0,6,'{"kernel": "6.1", "definition": "a0d750260e64", "pool": "cpu", "size": "quick", "threads": 1, "change": -0.11111111111111116, "verdict": "slower", "change_error": 0.0026185577641864343}',NULL,NULL);
INSERT INTO "points" VALUES(4,8,1798561776252224,4.0,4.0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(4,9,1798561776252225,5.0,5.0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "points" VALUES(4,5,1798561776239313,7.0,7.0,0,0,NULL,NULL,NULL,NULL,3,1);
INSERT INTO "points" VALUES(4,7,1798561776239315,1.0e+90,1.0e+90,0,0,NULL,NULL,NULL,NULL,3,NULL);
INSERT INTO "points" VALUES(4,6,1798561776239314,1.0e-90,1.0e-90,0,1,NULL,NULL,NULL,NULL,3,NULL);
CREATE TABLE "projects" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	url TEXT, 
	branch TEXT, 
	config TEXT, 
	forge JSON, 
	notify JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	tip TEXT, 
	tracked_tip TEXT, 
	first_reference TEXT, 
	poll_at DATETIME NOT NULL, 
	scheduled_at DATETIME NOT NULL, 
	problem TEXT, 
	forge_paused_until DATETIME, 
	last_data_at DATETIME, 
	silence_announced BOOLEAN NOT NULL, 
	folder TEXT, removed_at DATETIME, 
	CONSTRAINT uq_projects_name UNIQUE (name), 
	CONSTRAINT uq_projects_key UNIQUE ("key")
);
INSERT INTO "projects" VALUES(1,'p','8dddebf0f5874b1d822ef30c67ff3049','https://forge.invalid/acme/models.git','master',NULL,'{"kind": "github", "api_url": "https://forge.invalid/api/v3", "repository": "acme/models", "token": "forge-token-of-the-tests", "webhook_secret": "webhook-secret-of-the-tests"}','["json://notices.invalid/hook"]','2026-12-29 16:29:34.959594','3ac78bacb49e03113f0535206a33f5aeac4beace','3ac78bacb49e03113f0535206a33f5aeac4beace','9588e7dc98654396a2c0d2ca5b703238ee91fc73','2026-12-29 16:30:36.039071','2026-12-29 16:29:36.020715',NULL,NULL,'2026-12-29 16:29:36.107046',0,NULL,NULL);
INSERT INTO "projects" VALUES(2,'removed/a7e78cb255434ca489a4e3513e510c7a','a7e78cb255434ca489a4e3513e510c7a',NULL,NULL,NULL,NULL,'[]','2026-12-29 16:29:36.166710',NULL,NULL,NULL,'2026-12-29 16:29:36.166715','2026-12-29 16:29:36.166716',NULL,NULL,NULL,0,NULL,'2026-12-29 16:29:36.190871');
INSERT INTO "projects" VALUES(3,'posted','eef10585e74c4703bc15e2cbb46a3db6',NULL,NULL,NULL,NULL,'[]','2026-12-29 16:29:36.223221',NULL,NULL,NULL,'2026-12-29 16:29:36.223225','2026-12-29 16:29:36.223226',NULL,NULL,'2026-12-29 16:29:36.358507',0,NULL,NULL);
CREATE TABLE pulls (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	title TEXT NOT NULL, 
	author TEXT NOT NULL, 
	url TEXT, 
	state TEXT NOT NULL, 
	draft BOOLEAN NOT NULL, 
	fork BOOLEAN NOT NULL, 
	target TEXT NOT NULL, 
	head TEXT NOT NULL, 
	merge_sha TEXT, 
	updated_at DATETIME NOT NULL, 
	head_since DATETIME NOT NULL, 
	base TEXT, 
	approved_head TEXT, 
	accepted_head TEXT, 
	accepted_by TEXT, 
	accepted_because TEXT, 
	obeyed JSON NOT NULL, 
	answer TEXT, 
	problem TEXT, 
	revision INTEGER NOT NULL, queued_head TEXT, 
	CONSTRAINT pk_pulls PRIMARY KEY (id), 
	CONSTRAINT fk_pulls_project_id FOREIGN KEY(project_id) REFERENCES projects (id), 
	CONSTRAINT uq_pulls_project_id_number UNIQUE (project_id, number)
);
INSERT INTO "pulls" VALUES(1,1,1,'A change','author','https://github.invalid/acme/models/pull/1','open',0,0,'master','bf48ca500a9ad136103e6324065f74bfdd7c808a',NULL,'2026-12-29 16:30:36.000000','2026-12-29 16:30:36.000000','3ac78bacb49e03113f0535206a33f5aeac4beace',NULL,NULL,NULL,NULL,'[]',NULL,NULL,4,NULL);
CREATE TABLE replaced_points (
	series_id INTEGER NOT NULL, 
	commit_id INTEGER NOT NULL, 
	replaced_by INTEGER NOT NULL, 
	value DOUBLE, 
	raw DOUBLE, 
	steadied BOOLEAN NOT NULL, 
	excluded BOOLEAN NOT NULL, 
	reference_id INTEGER, 
	reference_raw DOUBLE, 
	run_id INTEGER, 
	details JSON, 
	import_id INTEGER, 
	CONSTRAINT pk_replaced_points PRIMARY KEY (series_id, commit_id, replaced_by), 
	CONSTRAINT fk_replaced_points_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT fk_replaced_points_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_replaced_points_replaced_by FOREIGN KEY(replaced_by) REFERENCES imports (id)
);
INSERT INTO "replaced_points" VALUES(3,5,1,3.00000000000000044408e-01,3.00000000000000044408e-01,0,0,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE reports (
	pull_id INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	comment_id BIGINT, 
	comment_digest TEXT, 
	statuses JSON NOT NULL, 
	alarmed BOOLEAN NOT NULL, 
	failures INTEGER NOT NULL, 
	error TEXT, 
	send_at DATETIME NOT NULL, 
	CONSTRAINT pk_reports PRIMARY KEY (pull_id), 
	CONSTRAINT fk_reports_pull_id FOREIGN KEY(pull_id) REFERENCES pulls (id)
);
INSERT INTO "reports" VALUES(1,4,4294967296,'eb1e34c62d8f2430f0d510a3969aec11679ca7799d541b0ed18d2a48351ee76e','{"bf48ca500a9ad136103e6324065f74bfdd7c808a": {"cpu": ["failure", "Of 1 case, 1 slower (-11.1%)."]}}',1,0,NULL,'2026-12-29 16:29:36.141862');
CREATE TABLE "results" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	case_key TEXT NOT NULL, 
	machine TEXT NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT fk_results_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT uq_results_job_id_case_key_machine UNIQUE (job_id, case_key, machine), 
	CONSTRAINT fk_results_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "results" VALUES(1,1,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": null, "head": 100.0, "change": null, "interval": null, "typical_change": null, "verdict": "measured", "output": "unchecked", "rounds": 0, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": null, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
INSERT INTO "results" VALUES(2,2,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": null, "head": 90.0, "change": null, "interval": null, "typical_change": null, "verdict": "measured", "output": "unchecked", "rounds": 0, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": {"commit": "9588e7dc98654396a2c0d2ca5b703238ee91fc73", "raw": 100.0, "metrics": {}, "standard_error": null}, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
INSERT INTO "results" VALUES(3,3,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": 100.0, "head": 90.0, "change": -0.09999999999999998, "interval": [-0.10499999999999998, -0.09499999999999997], "typical_change": null, "verdict": "slower", "output": "same", "rounds": 3, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": null, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
INSERT INTO "results" VALUES(4,4,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": 100.0, "head": 100.0, "change": 0.0, "interval": [-0.005, 0.005], "typical_change": null, "verdict": "unchanged", "output": "same", "rounds": 3, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": null, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
INSERT INTO "results" VALUES(5,5,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": 100.0, "head": 90.0, "change": -0.09999999999999998, "interval": [-0.10499999999999998, -0.09499999999999997], "typical_change": null, "verdict": "slower", "output": "same", "rounds": 3, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": null, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
INSERT INTO "results" VALUES(6,6,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": 90.0, "head": 80.0, "change": -0.11111111111111116, "interval": [-0.11611111111111116, -0.10611111111111116], "typical_change": null, "verdict": "slower", "output": "same", "rounds": 3, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": null, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
INSERT INTO "results" VALUES(7,7,1,'f793735781a28bdb802649139db97d4a','Test CPU, 1 thread','{"name": "nap", "params": {}, "unit": "samples/sec", "base": 90.0, "head": 80.0, "change": -0.11111111111111116, "interval": [-0.11611111111111116, -0.10611111111111116], "typical_change": null, "verdict": "slower", "output": "same", "rounds": 3, "horizon": null, "reason": null, "machine": "Test CPU, 1 thread", "threads": 1, "method": "turns", "fidelity_dropped": false, "base_failed": false, "base_figures": null, "head_figures": null, "reference": null, "operators": [], "metrics": {}, "better": "higher", "gate": ["throughput"], "mute": null, "flame_graph": []}');
CREATE TABLE rounds (
	result_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	base_ms JSON NOT NULL, 
	head_ms JSON NOT NULL, 
	CONSTRAINT pk_rounds PRIMARY KEY (result_id, number), 
	CONSTRAINT fk_rounds_result_id FOREIGN KEY(result_id) REFERENCES results (id)
);
INSERT INTO "rounds" VALUES(6,1,'[10.0, 10.25]','[11.0, 0.3333333333333333]');
INSERT INTO "rounds" VALUES(7,1,'[10.0, 10.25]','[11.0, 0.3333333333333333]');
CREATE TABLE "runs" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	commit_id INTEGER NOT NULL, 
	base_id INTEGER, 
	pull_id INTEGER, 
	trusted BOOLEAN NOT NULL, 
	size TEXT NOT NULL, 
	filters JSON NOT NULL, 
	case_keys JSON, 
	threads INTEGER, 
	yardstick TEXT NOT NULL, 
	project_file TEXT NOT NULL, 
	definitions JSON NOT NULL, 
	fingerprint TEXT NOT NULL, 
	notes JSON NOT NULL, 
	tally JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	stand_in TEXT, 
	stand_in_run INTEGER, 
	CONSTRAINT fk_runs_base_id FOREIGN KEY(base_id) REFERENCES commits (id), 
	CONSTRAINT fk_runs_pull_id FOREIGN KEY(pull_id) REFERENCES pulls (id), 
	CONSTRAINT fk_runs_commit_id FOREIGN KEY(commit_id) REFERENCES commits (id), 
	CONSTRAINT fk_runs_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "runs" VALUES(1,1,'manual','done',1,NULL,NULL,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','b629bb2a17f30e3bdee9e940e7d6b584','[]','{"summary": "Of 1 case, 1 measured.", "outcome": "undecided", "passes": true}','2026-12-29 16:29:35.111632','2026-12-29 16:29:35.208962',NULL,NULL);
INSERT INTO "runs" VALUES(2,1,'manual','done',3,NULL,NULL,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','0030edef13a2ebc12af05cf65d776a24','[]','{"summary": "Of 1 case, 1 measured.", "outcome": "undecided", "passes": true}','2026-12-29 16:29:35.238321','2026-12-29 16:29:35.283079',NULL,NULL);
INSERT INTO "runs" VALUES(3,1,'investigation','done',3,1,NULL,1,'quick','[]','["f793735781a28bdb802649139db97d4a"]',1,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','0cd5b424f98f54ee15e39badcd8b36a7','[]','{"summary": "Of 1 case, 1 slower (-10.0%).", "outcome": "regression", "passes": false}','2026-12-29 16:29:35.352489','2026-12-29 16:29:35.606566',NULL,NULL);
INSERT INTO "runs" VALUES(4,1,'investigation','done',2,1,NULL,1,'quick','[]','["f793735781a28bdb802649139db97d4a"]',1,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','6e8552da5ee4c674eaaf9d18e2ffb238','[]','{"summary": "Of 1 case, 1 unchanged.", "outcome": "clean", "passes": true}','2026-12-29 16:29:35.634543','2026-12-29 16:29:35.678497',NULL,NULL);
INSERT INTO "runs" VALUES(5,1,'investigation','done',3,2,NULL,1,'quick','[]','["f793735781a28bdb802649139db97d4a"]',1,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','d99dafc1932096176214749d281a03cd','[]','{"summary": "Of 1 case, 1 slower (-10.0%).", "outcome": "regression", "passes": false}','2026-12-29 16:29:35.705642','2026-12-29 16:29:35.753800',NULL,NULL);
INSERT INTO "runs" VALUES(6,1,'pull','done',4,3,1,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','1fa5989fd31482799f8c1a8af1c0a003-1-0','[]','{"summary": "Of 1 case, 1 slower (-11.1%).", "outcome": "regression", "passes": false}','2026-12-29 16:29:36.001757','2026-12-29 16:29:36.075594',NULL,NULL);
INSERT INTO "runs" VALUES(7,1,'history','done',2,NULL,NULL,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','069b06f06895f94874549fafdfc368d0','[]','{"summary": "Of 1 case, 1 slower (-11.1%).", "outcome": "regression", "passes": false}','2026-12-29 16:29:36.027626','2026-12-29 16:29:36.115163',NULL,NULL);
INSERT INTO "runs" VALUES(8,1,'manual','cancelled',2,NULL,NULL,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','069b06f06895f94874549fafdfc368d0','[]','{}','2026-12-29 16:29:36.416212','2026-12-29 16:29:36.424797',NULL,NULL);
INSERT INTO "runs" VALUES(9,1,'manual','running',2,NULL,NULL,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','069b06f06895f94874549fafdfc368d0','[]','{}','2026-12-29 16:29:36.455265',NULL,NULL,NULL);
INSERT INTO "runs" VALUES(10,1,'manual','queued',1,NULL,NULL,1,'quick','[]',NULL,NULL,'3ac78bacb49e03113f0535206a33f5aeac4beace','
[[benchmark]]
name = "nap"
run = "bench.py:nap"
','{"nap": "a0d750260e64"}','b629bb2a17f30e3bdee9e940e7d6b584','[]','{}','2026-12-29 16:29:36.498719',NULL,NULL,NULL);
CREATE TABLE "series" (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	case_key TEXT NOT NULL, 
	name TEXT NOT NULL, 
	params JSON NOT NULL, 
	label TEXT NOT NULL, 
	machine TEXT NOT NULL, 
	unit TEXT NOT NULL, 
	lower_is_better BOOLEAN NOT NULL, 
	merged_into_id INTEGER, 
	reference_id INTEGER, 
	updated_at DATETIME NOT NULL, 
	stale_from BIGINT, 
	stale_to BIGINT, 
	joined_id INTEGER, 
	joined_at DATETIME, 
	raw_factor DOUBLE, 
	steadied_factor DOUBLE, 
	is_heir BOOLEAN DEFAULT 0 NOT NULL, unpooled_since DATETIME, has_old_name BOOLEAN DEFAULT 0 NOT NULL, emptied_at DATETIME, undone_import_id INTEGER, 
	CONSTRAINT fk_series_merged_into_id FOREIGN KEY(merged_into_id) REFERENCES series (id), 
	CONSTRAINT fk_series_reference_id FOREIGN KEY(reference_id) REFERENCES commits (id), 
	CONSTRAINT uq_series_project_id_key UNIQUE (project_id, "key"), 
	CONSTRAINT fk_series_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "series" VALUES(1,1,'24a292d13003ecdec58f4d9a783b7cf7','f793735781a28bdb802649139db97d4a','nap','{}','nap','Test CPU, 1 thread','samples/sec',0,NULL,1,'2026-12-29 16:29:36.106492',1,2,NULL,NULL,NULL,NULL,0,NULL,0,NULL,NULL);
INSERT INTO "series" VALUES(3,3,'306c9f5c4f473510d2da511f4ba3e5df','a7355885b3ba0d31efb2e28a7482786b','old name','{}','old name','box','samples/sec',0,4,NULL,'2026-12-29 16:29:36.263075',NULL,NULL,4,'2026-12-29 16:29:36.306226',1.0,1.0,0,NULL,0,NULL,NULL);
INSERT INTO "series" VALUES(4,3,'152237051da43f9759f6f78e68a087dc','4ff838c0da37e3dac53d68779f8d3d6c','ré"seau\n	| 网络 🚲 \.','{"z": 1.0, "a": ["r\u00e9\"seau\\n\t| \u7f51\u7edc \ud83d\udeb2\u2028\\.", 1152921504606846976]}','ré"seau\n	| 网络 🚲 \.[z=1.0,a=["ré\"seau\\n\t| 网络 🚲 \\.",1152921504606846976]]','box','samples/sec',0,NULL,NULL,'2026-12-29 16:29:36.358102',1798561776239313,1798561776252225,NULL,NULL,NULL,NULL,1,NULL,0,NULL,NULL);
CREATE TABLE sign_ins (
	digest TEXT NOT NULL, 
	token_id INTEGER NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sign_ins PRIMARY KEY (digest), 
	CONSTRAINT fk_sign_ins_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "sign_ins" VALUES('a84a41f51861893d9535ac79ec67e4a8c9afd105b1fb6ef74fcc15fc84048d95',1,'2027-01-28 16:29:36.375527');
CREATE TABLE spent_ids (
	table_name TEXT NOT NULL, 
	highest BIGINT NOT NULL, 
	CONSTRAINT pk_spent_ids PRIMARY KEY (table_name)
);
INSERT INTO "spent_ids" VALUES('series',2);
INSERT INTO "spent_ids" VALUES('commits',5);
CREATE TABLE staged_batches (
	project_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_staged_batches PRIMARY KEY (project_id, "key", number), 
	CONSTRAINT fk_staged_batches_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "staged_batches" VALUES(3,'unfinished',0,'{"subjects":[{"name":"staged","params":{},"unit":"ms","machine":"box","better":null,"formerly":[]}],"commits":[["c5",null]],"rows":[[0,0,2.5]],"relative_errors":[],"versions":[]}','2026-12-29 16:29:36.367597');
CREATE TABLE tokens (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES(1,'PACELINE_ADMIN_TOKEN','admin','12371cac728c629c46c4ba653d0f7fd37a82328cf18b4061f8e318a5c56f78fc','2026-12-29 16:29:34.891807',NULL);
INSERT INTO "tokens" VALUES(2,'gone','read','0ba2af101872953e4f958611efc13c90ba72f7df68e16449a6891864e39e9d28','2026-12-29 16:29:36.382117','2026-12-29 16:29:36.388460');
CREATE TABLE workers (
	id TEXT NOT NULL, 
	token_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	pool TEXT NOT NULL, 
	device TEXT NOT NULL, 
	hardware TEXT NOT NULL, 
	slots INTEGER NOT NULL, 
	leaving BOOLEAN NOT NULL, 
	started_at DATETIME NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (id), 
	CONSTRAINT fk_workers_token_id FOREIGN KEY(token_id) REFERENCES tokens (id)
);
INSERT INTO "workers" VALUES('5658972e9cb44ff1dcdc6a7a4cbf5397',1,'scripted','cpu','cpu','Test CPU',1,0,'2026-12-29 16:29:35.059408','2026-12-29 15:29:36.516034');
CREATE INDEX ix_commits_project_id_position ON commits (project_id, position);
CREATE INDEX ix_commits_project_id_tag ON commits (project_id, tag);
CREATE INDEX ix_deliveries_state ON deliveries (state);
CREATE INDEX ix_investigations_active ON investigations (active);
CREATE INDEX ix_pulls_project_id_state ON pulls (project_id, state);
CREATE INDEX ix_changes_alert_id ON changes (alert_id);
CREATE INDEX ix_changes_confirmation ON changes (confirmation);
CREATE INDEX ix_changes_project_id_id ON changes (project_id, id);
CREATE INDEX ix_changes_series_id ON changes (series_id);
CREATE INDEX ix_points_commit_id ON points (commit_id);
CREATE INDEX ix_kept_points_commit_id ON kept_points (commit_id);
CREATE INDEX ix_series_project_id_case_key ON series (project_id, case_key);
CREATE INDEX ix_runs_project_id_state ON runs (project_id, state);
CREATE INDEX ix_runs_commit_id ON runs (commit_id);
CREATE INDEX ix_runs_project_id_id ON runs (project_id, id);
CREATE INDEX ix_runs_fingerprint ON runs (fingerprint);
CREATE INDEX ix_runs_pull_id_id ON runs (pull_id, id);
CREATE INDEX ix_jobs_run_id ON jobs (run_id);
CREATE INDEX ix_jobs_state_pool_priority_id ON jobs (state, pool, priority, id);
CREATE INDEX ix_results_series_id ON results (series_id);
CREATE INDEX ix_runs_base_id ON runs (base_id) WHERE base_id IS NOT NULL;
CREATE INDEX ix_points_outline ON points (series_id, position, value, commit_id, steadied, excluded);
CREATE INDEX ix_alerts_project_id_state ON alerts (project_id, state);
CREATE INDEX ix_alerts_commit_id ON alerts (commit_id);
CREATE INDEX ix_alerts_joined_id ON alerts (joined_id);
CREATE INDEX ix_changes_grouped_project_id ON changes (grouped, project_id);
CREATE INDEX ix_imports_project_id ON imports (project_id);
CREATE INDEX ix_imported_series_import_id ON imported_series (import_id);
CREATE INDEX ix_replaced_points_commit_id ON replaced_points (commit_id);
CREATE INDEX ix_jobs_key_digest ON jobs (key_digest);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('projects',3);
INSERT INTO "sqlite_sequence" VALUES('series',4);
INSERT INTO "sqlite_sequence" VALUES('runs',10);
INSERT INTO "sqlite_sequence" VALUES('jobs',10);
INSERT INTO "sqlite_sequence" VALUES('results',7);
INSERT INTO "sqlite_sequence" VALUES('alerts',1);
INSERT INTO "sqlite_sequence" VALUES('imports',1);
COMMIT;
