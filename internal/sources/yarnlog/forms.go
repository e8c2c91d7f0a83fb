package yarnlog

// kind is the meaning of a line.
type kind uint8

const (
	nothing kind = iota

	processStarted
	becomingActive
	becameActive
	becameStandby
	processEnded
	calculatorChosen
	schedulerChosen

	nodeRegistered
	nodeAdded
	nodeRemoved
	nodeUnhealthy
	nodeTransition
	nodeResized
	nodeLabelled
	labelsAdded
	labelsRemoved

	parentQueueBegun
	queueBegun
	queueEnded
	queueShare
	queueSorted
	leafChosen
	parentOfChosen
	parentOfApp

	appStored
	appAccepted
	appOwned
	appLaunched
	appEnding
	appMoved
	appSummary

	containerTransition
	containerAssigned
	containerFreed
	containerPlaced
	containerPreempted
	containerRecovered
	containerResized
	containerAbsorbed
	reservationPlaced
	reservationSized
	reservationDropped

	auditAllocated
	auditReleased
	auditOther
)

// forms lists the messages of Hadoop 2.6 to 3.5 that concern the books. The first that matches counts.
var forms = []form{
	newForm(processStarted, "STARTUP_MSG:", ``),
	newForm(becomingActive, "Transitioning to active state", ``),
	newForm(becameActive, "Transitioned to active state", ``),
	newForm(becameStandby, "Transitioned to standby state", ``),
	newForm(processEnded, "SHUTDOWN_MSG:", ``),
	newForm(calculatorChosen, "Initialized CapacityScheduler with calculator=", `class \S*\.(?P<value>\w+),`),
	newForm(schedulerChosen, "Using Scheduler: ", `\S*\.(?P<value>\w+)$`),

	newForm(nodeRegistered, "NodeManager from node ",
		`.* registered with capability: SIZE, assigned nodeId NODE(?:, node labels \{ (?P<value>(?P<label>[\w-]*)[^}]*\}))?`,
	).vital("registered with capability"),
	newForm(nodeAdded, "Added node ", `NODE cluster(?:Resource| capacity): SIZE`).vital(" cluster"),
	newForm(nodeRemoved, "Removed node ", `NODE cluster(?:Resource| capacity): SIZE`).vital(" cluster"),
	newForm(nodeUnhealthy, "Node ", `NODE reported UNHEALTHY`),
	newForm(nodeResized, "Update resource on node: ", `(?P<node>\S+) from: OTHER, to: SIZE`).vital(" from: "),
	newForm(nodeLabelled, "NM=", `NODE, labels=\[(?P<label>[\w-]*)[^\]]*\]`).vital("labels="),
	newForm(labelsAdded, "Add labels: ", `\[(?P<value>.*)\]`),
	newForm(labelsRemoved, "Remove labels: ", `\[(?P<value>.*)\]`),

	newForm(parentQueueBegun, "Initialized parent-queue ", `.* fullname=(?P<queue>\S+)$`),
	newForm(queueBegun, "Initializing ", `(?P<queue>root\.\S+)$`),
	newForm(queueBegun, "Refresh after resource calculation ", `\(\w+\) (?P<queue>\S+)$`),
	newForm(queueEnded, "Initialized queue: ", `(?P<queue>[^\s:]+): .*?SHARE`),
	newForm(queueSorted, "Re-sorting assigned queue: ", `(?P<queue>\S+) `),
	newForm(leafChosen, "assignedContainer application attempt=", `ATTEMPT container=\S+ queue=(?P<queue>[^\s@]+) clusterResource`),
	newForm(parentOfChosen, "assignedContainer queue=", `(?P<queue>\S+) `),
	newForm(parentOfApp, "Application added - appId: ", `APPLICATION user: (?P<user>.+?) leaf-queue of parent: (?P<queue>\S+) `),
	newForm(parentOfApp, "Application removed - appId: ", `APPLICATION user: (?P<user>.+?) leaf-queue of parent: (?P<queue>\S+) `),

	newForm(appStored, "Storing application with id ", `APPLICATION`),
	newForm(appAccepted, "Accepted application ",
		`APPLICATION from user: (?P<user>.+?)(?:, in queue: (?P<queue>[^,]+))?(?P<value>, currently num of applications: \d+)?$`),
	newForm(appOwned, "Added Application Attempt ", `ATTEMPT to scheduler from user:? (?P<user>.+?)(?: in queue (?P<queue>\S+))?$`),
	newForm(appOwned, "Application removed - appId: ", `APPLICATION user: (?P<user>.+?) queue: (?P<queue>\S+) `),
	newForm(appLaunched, "update the launch time for applicationId: ", `APPLICATION,.*launchTime: (?P<epoch>\d{13})$`),
	newForm(appEnding, "Updating application ", `APPLICATION with final state`),
	newForm(appMoved, "App: ", `APPLICATION successfully moved from (?P<from>\S+) to: (?P<to>\S+)$`),
	// Commas and equals signs in an application's name are escaped, so the name cannot pose as another field.
	newForm(appSummary, "appId=", `APPLICATION,name=.*?,user=(?P<user>[^,]*),queue=(?P<queue>[^,]*),.*?,finishTime=(?P<epoch>\d{1,15}),`),

	newForm(containerTransition, "container_",
		`(?P<tail>(?:e\d+_)?\d+_\d+_\d+_\d+) Container Transitioned from (?P<from>[A-Z]+) to `+
			`(?P<to>RESERVED|ALLOCATED|ACQUIRED|RUNNING|COMPLETED|EXPIRED|RELEASED|KILLED)\b`,
	).vital(" Container Transitioned"),
	newForm(containerAssigned, "Assigned container ",
		`CONTAINER of capacity SIZE on host NODE,(?:.* used and <memory:\d+,(?: max memory:\d+,)? vCores:(?P<value>-))?`).vital(" of capacity "),
	newForm(containerFreed, "Released container ", `CONTAINER of capacity SIZE on host NODE,`).vital(" of capacity "),
	newForm(containerResized, "Increased container ", `CONTAINER of capacity SIZE on host`),
	newForm(containerResized, "Decreased container ", `CONTAINER of capacity OTHER on host`),
	newForm(containerAbsorbed, "Invalid event RELEASED on container ", `CONTAINER$`),
	newForm(containerPlaced, "Sending NMToken for nodeId : ", `NODE for container : CONTAINER$`),
	newForm(containerPlaced, "Storing attempt: ", `.*?ContainerId: CONTAINER,.*? NodeId: NODE,.*? Resource: SIZE`),
	newForm(containerPreempted, "Non-AM container preempted, ", `.*containerId=CONTAINER,`),
	newForm(containerPreempted, "AM container preempted, ", `.*containerId=CONTAINER,`),
	newForm(containerRecovered, "Recovering container ", `\[CONTAINER, CreateTime: (?P<epoch>\d{1,15}),.*? Capability: SIZE`),
	newForm(reservationPlaced, "Reserved container=", `CONTAINER, on node=host: NODE .* with resource=SIZE`),
	newForm(reservationPlaced, "Reserved container ", `CONTAINER on node host: NODE `),
	newForm(reservationSized, "Reserved container ", ` ?application(?: attempt)?=(?:APPLICATION|ATTEMPT) resource=SIZE`),
	newForm(reservationDropped, "Releasing reservation that cannot be satisfied ", `for application ATTEMPT on node host: NODE `),
	newForm(reservationDropped, "Application application_", `(?P<attempt>\d+_\d+) unreserved +on node host: NODE `),

	anywhere(nodeTransition, " Node Transitioned from ", `NODE Node Transitioned from (?P<from>[A-Z]+) to (?P<to>[A-Z]+)`),
}

// shareLine is one of the lines without a time that follow a queueBegun.
var shareLine = newForm(queueShare, "", `SHARE`)
