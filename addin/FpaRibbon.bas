' The two ways in: a click on the ribbon, and Python's requests while it serves that click.
Option Explicit

Public Sub FpaButton(control As IRibbonControl)
    Dim alerts As Boolean, problem As String
    If ActiveWorkbook Is Nothing Then
        MsgBox "Open a workbook first. If it is in Protected View, click Enable Editing.", vbExclamation, APP_TITLE
        Exit Sub
    End If
    alerts = Application.DisplayAlerts
    Application.DisplayAlerts = False  ' or a long audit brings up "waiting for another application"
    On Error Resume Next
    RunAction control.Tag
    If Err.Number <> 0 Then problem = Failure(Err.Number, Err.Description, "FPA could not run. Run fpa-xl doctor.")
    On Error GoTo 0
    Application.DisplayAlerts = alerts
    If problem <> "" Then
        ActionRunning = False
        Application.StatusBar = False
        MsgBox problem, vbExclamation, APP_TITLE
    End If
End Sub

' Answers "+" and the result, or "!" and a message. Only text goes in and out, which Windows and Mac pass alike.
Public Function FpaRequest(ByVal verb As String, ByVal first As String, ByVal second As String, ByVal third As String) As String
    On Error GoTo failed
    ' A formula or a shape in a workbook can name this macro too.
    If Not ActionRunning Or TypeName(Application.Caller) = "Range" Then Refuse "Use the buttons on the FPA tab."
    FpaRequest = "+" & Answer(verb, first, second, third)
    Exit Function
failed:
    FpaRequest = "!" & Failure(Err.Number, Err.Description, "Excel could not do this.")
End Function

Private Function Answer(ByVal verb As String, ByVal first As String, ByVal second As String, ByVal third As String) As String
    Select Case verb
        Case "describe"
            Answer = DescribeSheet(Workbooks(first).Worksheets(second))
        Case "cells"
            Answer = CellsAsText(Workbooks(first).Worksheets(second).Range(third))
        Case "selection"
            Answer = DescribeSelection(Workbooks(first))
        Case "date1904"
            If Workbooks(first).Date1904 Then Answer = "yes"
        Case "apply"
            ApplyPlan Workbooks(first), second
        Case "tell"
            MsgBox first, vbInformation, APP_TITLE
        Case "warn"
            MsgBox first, vbExclamation, APP_TITLE
        Case "ask"
            If MsgBox(first, vbYesNo + vbQuestion + vbDefaultButton2, APP_TITLE) = vbYes Then Answer = "yes"
        Case "pick"
            Answer = PickWorkbook(first)
        Case "done"
            ActionRunning = False
        Case Else
            Refuse "The add-in is older than FPA. Close Excel and run fpa-xl addin install again."
    End Select
End Function

Private Function PickWorkbook(ByVal prompt As String) As String
    Dim chosen As Variant
#If Mac Then
    chosen = Application.GetOpenFilename()  ' a Mac rejects the filter
#Else
    chosen = Application.GetOpenFilename("Workbooks (*.xlsx;*.xlsm),*.xlsx;*.xlsm", 1, prompt)
#End If
    If VarType(chosen) = vbString Then PickWorkbook = chosen
End Function
