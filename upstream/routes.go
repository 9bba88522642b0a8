package upstream

import "net/http"

const (
	inWorkspace = "/workspaces/{workspaceSlug}"
	tasksPath   = inWorkspace + "/taskboards/{taskboardId}/tasks"
)

// The route table. Paths follow the API prefix.
var (
	routeAuthorize = reads("authorize", Published, http.MethodGet, "/oauth/authorize")
	routeToken     = changes("token", Published, http.MethodPost, "/oauth/token")
	routeRevoke    = changes("revoke", Published, http.MethodPost, "/oauth/revoke")
	routeUserInfo  = reads("get_user_info", Published, http.MethodGet, "/oauth/userinfo")

	routeWorkspaces = reads("list_workspaces", Published, http.MethodGet, "/me/workspaces")
	routeMembers    = reads("list_members", Published, http.MethodGet, inWorkspace+"/members")

	routeBoards     = reads("list_boards", Published, http.MethodGet, inWorkspace+"/taskboards")
	routeTasks      = reads("list_tasks", Published, http.MethodGet, tasksPath)
	routeTask       = reads("get_task", Published, http.MethodGet, tasksPath+"/{taskId}")
	routeCreateTask = changes("create_task", Published, http.MethodPost, tasksPath)
	routeUpdateTask = changes("update_task", Published, http.MethodPatch, tasksPath+"/{taskId}")
	routeDeleteTask = changes("delete_task", Published, http.MethodDelete, tasksPath+"/{taskId}")
)
