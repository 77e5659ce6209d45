' Starts Python. On Windows that is a COM server (fpa_xl/server.py), which the installation has registered for this user.
' xlwings' own RunPython is not used: it obeys settings sheets, .py sheets and files beside the workbook.
Option Explicit
Option Private Module

Private Const SERVER_NAME As String = "FpaXl.Server"
Private Const PAUSE_SECONDS As Long = 30

Public ActionRunning As Boolean
Private server As Object
Private nextTry As Date
Private startProblem As String

Public Sub RunAction(ByVal action As String)
    ActionRunning = True
#If Mac Then
    ' xlwings cuts the name short at an equals sign, and would look for another workbook.
    If InStr(ActiveWorkbook.Name, "=") > 0 Then Refuse "Take the = out of this workbook's name, then try again."
    AppleScriptTask "fpa-xl.applescript", "startPython", action & vbLf & ActiveWorkbook.Name & vbLf & SelfTestSignal() & vbLf & Application.ThisWorkbook.Name
#Else
    nextTry = 0
    PythonServer().Click action, ActiveWorkbook
    ActionRunning = False
    ' These change a team model, which no workbook's own events tell of.
    If action = "use_model" Or action = "make_rule" Or action = "save_model" Then RefreshOpenWorkbooks
#End If
End Sub

' One Python process serves every button and cell of this Excel. It starts on first use, and again if it has ended.
Public Function PythonServer() As Object
#If Mac Then
    Refuse "On a Mac, click Store rules as formula and use FPA_ACCOUNT."
#Else
    ' Without a pause, each of a thousand cells would wait for a broken Python to fail again.
    If Now < nextTry Then Refuse startProblem
    If Not server Is Nothing Then Attach  ' which finds out whether it has ended
    If server Is Nothing Then Attach
    If server Is Nothing Then
        nextTry = Now + TimeSerial(0, 0, PAUSE_SECONDS)
        Refuse startProblem
    End If
    Set PythonServer = server
#End If
End Function

' Leaves the server Nothing if it does not answer.
Private Sub Attach()
    Dim host As Object
    Set host = Application  ' late bound: Excel for Mac lacks Hwnd
    On Error GoTo failed
    If server Is Nothing Then Set server = CreateObject(SERVER_NAME)
    server.Attach host.Hwnd, Application.ThisWorkbook.Name, SelfTestSignal()
    Exit Sub
failed:
    startProblem = Failure(Err.Number, Err.Description, "Python did not start. Run fpa-xl doctor, and do not run Excel as administrator.")
    Set server = Nothing
End Sub
