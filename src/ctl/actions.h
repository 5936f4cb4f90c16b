/* actions.h - the commands of perfectctl. */
#pragma once
#include "ctl/client.h"

int action_status(struct client *client);
int action_metrics(struct client *client);
int action_report(struct client *client);
int action_add(struct client *client);
int action_list(struct client *client);
int action_show(struct client *client);
int action_results(struct client *client);
int action_perfect(struct client *client);
int action_output(struct client *client);
int action_remove(struct client *client);
int action_retry(struct client *client);
int action_pause(struct client *client);
int action_resume(struct client *client);
int action_reload(struct client *client);
int action_backup(struct client *client);
int action_import(struct client *client);
